/* Signal frames and stack switches on AArch64. */
#include "runtime/interruption.h"

__asm__(".pushsection .text\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, %function\n"
        ".balign 4\n"
        "call_on_stack:\n"
        "    .cfi_startproc\n"
        "    stp x29, x30, [sp, #-16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    and sp, x3, #-16\n"
        "    blr x2\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], #16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection\n");

/* The kernel has its own way back, in the vDSO. */
void (*const signal_restorer)(void) = NULL;

void interruption_registers(const ucontext_t *context, Registers *registers)
{
    for (size_t i = 0; i < REGISTER_SP; i++)
        registers->value[i] = context->uc_mcontext.regs[i];
    registers->value[REGISTER_SP] = context->uc_mcontext.sp;
    registers->value[REGISTER_PC] = context->uc_mcontext.pc;
    registers->known = REGISTERS_ALL;
}
