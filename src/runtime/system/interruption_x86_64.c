/* Signal frames and stack switches on x86-64. */
#include "runtime/system/interruption.h"

#include "base/system_call.h"

#include <asm/prctl.h>
#include <string.h>

enum { XSAVE_ALIGNMENT = 64 };

void return_from_signal(void);

void (*const signal_restorer)(void) = return_from_signal;

/* Unwinders know a signal frame without CFI by the very bytes of return_from_signal. The nop keeps
 * the byte before it out of any other function. */
__asm__(".pushsection .text\n"
        ".globl call_on_stack, return_from_signal\n"
        ".hidden call_on_stack, return_from_signal\n"
        ".type call_on_stack, @function\n"
        "call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rcx, %rsp\n"
        "    call *%rdx\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        "    nop\n"
        ".type return_from_signal, @function\n"
        "return_from_signal:\n"
        "    movq $15, %rax\n"
        "    syscall\n"
        ".size return_from_signal, . - return_from_signal\n"
        ".popsection\n");

void interruption_registers(const ucontext_t *context, Registers *registers)
{
    static const uint8_t by_dwarf_number[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers->value[i] = (uint64_t)context->uc_mcontext.gregs[by_dwarf_number[i]];
    registers->known = REGISTERS_ALL;
}

/* The flag for alignment checks. */
void interruption_begin(void)
{
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~(1ULL << 18));
}

uintptr_t read_thread_register(uintptr_t usual)
{
    system_call(SYS_arch_prctl, ARCH_GET_FS, &usual);
    return usual;
}

uintptr_t interruption_sp(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

bool interruption_call(const ucontext_t *context, InterruptedCall *call)
{
    static const uint8_t in_order[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    const greg_t *registers = context->uc_mcontext.gregs;
    call->pc = (uintptr_t)registers[REG_RIP];
    call->result = registers[REG_RAX];
    for (size_t i = 0; i < sizeof in_order; i++)
        call->arguments[i] = (uint64_t)registers[in_order[i]];
    /* The instruction leaves its return address in rcx, and the flags in r11. */
    return registers[REG_RCX] == registers[REG_RIP] &&
           (uint8_t)registers[REG_R11] == (uint8_t)registers[REG_EFL];
}

void interruption_set_result(ucontext_t *context, long result)
{
    context->uc_mcontext.gregs[REG_RAX] = result;
}

/* The frame is the return address, the context, the siginfo and then the floating-point state. */
void signal_frame_move_and_run(const SignalFrame *frame, uintptr_t top, SignalHandler *handler)
{
    uintptr_t start = (uintptr_t)frame->context - sizeof(void *);
    uintptr_t shift =
        (interruption_sp(frame->context) - RED_ZONE_BYTES - top) & -(uintptr_t)XSAVE_ALIGNMENT;
    uintptr_t info = (uintptr_t)frame->info + shift;
    ucontext_t *context = (ucontext_t *)((uintptr_t)frame->context + shift);
    if (frame->context->uc_mcontext.fpregs)
        frame->context->uc_mcontext.fpregs =
            (void *)((uintptr_t)frame->context->uc_mcontext.fpregs + shift);
    memcpy((void *)(start + shift), (const void *)start, top - start);
    __asm__ volatile("mov %0, %%rsp\n"
                     "jmp *%1"
                     :
                     : "r"(start + shift), "r"(handler), "D"(frame->number), "S"(info),
                       "d"(context), "a"(0)
                     : "memory");
    __builtin_unreachable();
}
