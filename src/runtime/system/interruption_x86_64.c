/* Signal frames and stack switches on x86-64. */
#include "runtime/system/interruption.h"

#include "base/instruction_x86_64.h"
#include "base/system_call.h"
#include "channel/records.h"
#include "runtime/system/memory.h"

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

/* The result has taken the number's place, but mostly the instruction before has set it. */
int interruption_call_number(const ucontext_t *context)
{
    enum { MOVE_BYTES = 5, CALL_BYTES = 2, MOVE_TO_EAX = 0xb8, MOST_NUMBER = 1023 };
    InterruptedCall call;
    if (!interruption_call(context, &call))
        return IN_PROGRAM;
    const uint8_t *code = (const uint8_t *)call.pc - CALL_BYTES - MOVE_BYTES;
    if (!memory_is_readable(code) || !memory_is_readable(code + MOVE_BYTES))
        return IN_KERNEL;
    uint32_t number;
    memcpy(&number, code + 1, sizeof number);
    if (*code == MOVE_TO_EAX && number <= MOST_NUMBER)
        return (int)number;
    bool clears_eax = code[MOVE_BYTES - 2] == 0x31 && code[MOVE_BYTES - 1] == 0xc0;
    return clears_eax ? 0 : IN_KERNEL;
}

FaultSign interruption_fault_sign(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    const uint8_t *code = (const uint8_t *)registers[REG_RIP];
    if (!(registers[REG_EFL] & FLAG_RESUME))
        return NO_FAULT;
    return memory_is_readable(code) && !may_begin_repeat(*code) ? FAULT : FAULT_PERHAPS;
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
