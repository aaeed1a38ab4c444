/* The code between the program's and the tracer's. It keeps every register, since a compiler may know which ones a
 * function leaves alone. Only the flags are free at a call and a return, and at a probe not even those. */
#include "base/system_call.h"
#include "runtime/trace/trace.h"

#include <cpuid.h>

enum { ARCH_SHADOW_STACK_STATUS = 0x5005, SHADOW_STACK_IS_ON = 1, JUMP_OPCODE = 0xe9 };
enum { LEGACY_STATE_BYTES = 512, STATE_HEADER_BYTES = 64, STATE_LEAF = 0xd, LAST_KEPT_STATE = 7 };

uint64_t trace_callers[THUNK_COUNT];

/* What xsave needs for x87, SSE, AVX and AVX-512; or 0 where there is only fxsave. */
RUNTIME_HIDDEN uint64_t trace_state_bytes;

_Static_assert(THUNK_COUNT == 32768 && THUNK_BYTES == 32 && SYS_sigaltstack == 131,
               "the code below has these numbers");

/* clang-format off */
__asm__(
    ".pushsection .text\n"
    ".macro begin name\n"
    ".p2align 4\n"
    ".globl \\name\n"
    ".hidden \\name\n"
    ".type \\name, @function\n"
    "\\name:\n"
    ".cfi_startproc\n"
    ".endm\n"
    ".macro end name\n"
    ".cfi_endproc\n"
    ".size \\name, . - \\name\n"
    ".endm\n"
    ".macro save_all registers:vararg\n"
    ".irp register, \\registers\n"
    "push %\\register\n"
    ".cfi_adjust_cfa_offset 8\n"
    ".endr\n"
    ".endm\n"
    ".macro restore_all registers:vararg\n"
    ".irp register, \\registers\n"
    "pop %\\register\n"
    ".cfi_adjust_cfa_offset -8\n"
    ".endr\n"
    ".endm\n"
    /* It returns to the stub, which jumps through the word at -16(%rsp). A thunk then calls the moved */
    /* instructions through the word below that. Both are in the red zone by then, where signals leave them. */
    "begin trace_enter_code\n"
    "lea -16(%rsp), %rsp\n"
    ".cfi_adjust_cfa_offset 16\n"
    "save_all rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
    "lea 96(%rsp), %rdi\n"
    "mov 88(%rsp), %rsi\n"
    "lea 4(%rsi), %rax\n"
    "mov %rax, 72(%rsp)\n"
    "call trace_enter\n"
    "mov %rax, 80(%rsp)\n"
    "restore_all r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n"
    "lea 16(%rsp), %rsp\n"
    ".cfi_adjust_cfa_offset -16\n"
    "ret\n"
    "end trace_enter_code\n"
    "begin trace_leave_code\n"
    "save_all rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
    "lea 72(%rsp), %rdi\n"
    "call trace_leave\n"
    "restore_all r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n"
    "ret\n"
    "end trace_leave_code\n"
    /* The stub has stepped over the red zone. The registers are pushed so as to be an array. */
    "begin trace_probe_code\n"
    "pushfq\n"
    ".cfi_adjust_cfa_offset 8\n"
    "cld\n"
    "save_all r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rax, rbx, rdx, rcx, rax\n"
    "lea 272(%rsp), %rax\n"
    "mov %rax, 32(%rsp)\n"
    "mov %rsp, %rdi\n"
    "mov 136(%rsp), %rsi\n"
    "lea trace_probe(%rip), %rdx\n"
    "call trace_call_aside\n"
    "restore_all rax, rcx, rdx, rbx, rsi, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
    "popfq\n"
    ".cfi_adjust_cfa_offset -8\n"
    "ret\n"
    "end trace_probe_code\n"
    "begin trace_read_signal_stack\n"
    "mov %rdi, %rsi\n"
    "xor %edi, %edi\n"
    "mov $131, %eax\n"
    "syscall\n"
    "ret\n"
    "end trace_read_signal_stack\n"
    "begin trace_call_aside\n"
    "push %rbp\n"
    ".cfi_adjust_cfa_offset 8\n"
    ".cfi_rel_offset %rbp, 0\n"
    "mov %rsp, %rbp\n"
    ".cfi_def_cfa_register %rbp\n"
    "mov %rdx, %rcx\n"
    "sub $512, %rsp\n"
    "and $-64, %rsp\n"
    "cmpq $0, trace_state_bytes(%rip)\n"
    "jne 1f\n"
    "fxsave64 (%rsp)\n"
    "call *%rcx\n"
    "fxrstor64 (%rsp)\n"
    "jmp 2f\n"
    "1: sub trace_state_bytes(%rip), %rsp\n"
    "xor %edx, %edx\n"
    ".irp offset, 512, 520, 528, 536, 544, 552, 560, 568\n"
    "mov %rdx, \\offset(%rsp)\n"
    ".endr\n"
    "mov $0xe7, %eax\n"
    "xsave64 (%rsp)\n"
    "call *%rcx\n"
    "mov %rax, %rcx\n"
    "mov $0xe7, %eax\n"
    "xor %edx, %edx\n"
    "xrstor64 (%rsp)\n"
    "mov %rcx, %rax\n"
    "2: leave\n"
    ".cfi_def_cfa %rsp, 8\n"
    ".cfi_restore %rbp\n"
    "ret\n"
    "end trace_call_aside\n"
    /* A thunk calls the function again, in place of its caller, so that each return is predicted. */
    /* One entry of CFI serves all: it reads the caller from where the thunk's own push does. libgcc tells frames */
    /* apart by sp, which a thunk shares with its caller, unless it is a signal frame. So it is one, and */
    /* gives an address inside the call. */
    ".p2align 5\n"
    "begin trace_thunks\n"
    ".cfi_signal_frame\n"
    ".cfi_personality 0x1b, trace_personality\n"
    /* CFA = rsp + 8 * ((pc - 4) % 32 >= 10). These two keep to the operations that valgrind knows. */
    ".cfi_escape 0x0f, 11, 0x77, 0, 0x80, 0x7c, 0x4f, 0x1a, 0x3a, 0x2a, 0x33, 0x24, 0x22\n"
    /* thunk = pc & -32; rip = *(thunk + 14 + (*(thunk + 6) >> 32)) - 1 */
    ".cfi_escape 0x16, 16, 22, 0x80, 0, 0x09, 0xe0, 0x1a, 0x23, 6, 0x06, 0x09, 32, 0x25\n"
    ".cfi_escape 0x80, 0, 0x09, 0xe0, 0x1a, 0x22, 0x23, 14, 0x06, 0x31, 0x1c\n"
    ".set .Lthunk, 0\n"
    ".rept 32768\n"
    "add $8, %rsp\n"
    "call *-32(%rsp)\n"
    "push trace_callers + 8 * .Lthunk(%rip)\n"
    ".byte 0xe9\n"
    ".long trace_leave_code - . - 4\n"
    ".p2align 5, 0xcc\n"
    ".set .Lthunk, .Lthunk + 1\n"
    ".endr\n"
    "end trace_thunks\n"
    ".popsection\n");
/* clang-format on */

static uint64_t state_bytes(void)
{
    unsigned size, offset, features, unused;
    if (!__get_cpuid(1, &unused, &unused, &features, &unused) || !(features & bit_OSXSAVE))
        return 0;
    uint64_t bytes = LEGACY_STATE_BYTES + STATE_HEADER_BYTES;
    for (unsigned state = 2; state <= LAST_KEPT_STATE; state++)
        if (__get_cpuid_count(STATE_LEAF, state, &size, &offset, &unused, &unused) &&
            offset + size > bytes)
            bytes = offset + size;
    return (bytes - LEGACY_STATE_BYTES + 63) & -64ULL;
}

PlacingOutcome trace_machine_prepare(void)
{
    uint64_t features = 0;
    trace_state_bytes = state_bytes();
    system_call(SYS_arch_prctl, ARCH_SHADOW_STACK_STATUS, &features);
    return features & SHADOW_STACK_IS_ON ? PLAN_SHADOW_STACK : PLAN_PLACED;
}

void trace_write_jump(uint64_t site, uint64_t target)
{
    volatile uint8_t *code = (uint8_t *)site;
    uint32_t displacement = (uint32_t)(target - site - PATCH_BYTES);
    code[0] = JUMP_OPCODE;
    for (size_t i = 0; i < sizeof displacement; i++)
        code[1 + i] = (uint8_t)(displacement >> 8 * i);
}
