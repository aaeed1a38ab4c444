/* Signal frames and stack switches on x86-64. */
#include "runtime/interruption.h"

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
