/* Signal frames and stack switches on AArch64. */
#include "channel/records.h"
#include "runtime/system/interruption.h"
#include "runtime/system/memory.h"

#include <string.h>

enum { STACK_ALIGNMENT = 16 };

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

void interruption_begin(void)
{
}

uintptr_t read_thread_register(uintptr_t usual)
{
    (void)usual;
    return (uintptr_t)__builtin_thread_pointer();
}

uintptr_t interruption_sp(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

/* The result has replaced the first argument. */
bool interruption_call(const ucontext_t *context, InterruptedCall *call)
{
    (void)context, (void)call;
    return false;
}

int interruption_call_number(const ucontext_t *context)
{
    enum { MOST_NUMBER = 1023 };
    static const uint32_t svc = 0xd4000001;
    const uint32_t *last = (const uint32_t *)context->uc_mcontext.pc - 1;
    if (!memory_is_readable(last) || *last != svc)
        return IN_PROGRAM;
    uint64_t number = context->uc_mcontext.regs[8];
    return number <= MOST_NUMBER ? (int)number : IN_KERNEL;
}

FaultSign interruption_fault_sign(const ucontext_t *context)
{
    (void)context;
    return FAULT_PERHAPS;
}

void interruption_set_result(ucontext_t *context, long result)
{
    context->uc_mcontext.regs[0] = (uint64_t)result;
}

/* State that does not fit in the context follows it, and a record there has its address. */
static void shift_extra_state(ucontext_t *context, uintptr_t shift)
{
    uint8_t *at = context->uc_mcontext.__reserved;
    for (struct _aarch64_ctx *record; (record = (void *)at)->magic; at += record->size)
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += shift;
}

/* The frame is the siginfo, the context, the extra state and a frame record. */
void signal_frame_move_and_run(const SignalFrame *frame, uintptr_t top, SignalHandler *handler)
{
    uintptr_t start = (uintptr_t)frame->info;
    uintptr_t shift = (interruption_sp(frame->context) - top) & -(uintptr_t)STACK_ALIGNMENT;
    shift_extra_state(frame->context, shift);
    memcpy((void *)(start + shift), (const void *)start, top - start);
    register long number __asm__("x0") = frame->number;
    register uintptr_t info __asm__("x1") = start + shift;
    register uintptr_t context __asm__("x2") = (uintptr_t)frame->context + shift;
    register uint64_t fp __asm__("x3") = frame->context->uc_mcontext.regs[29];
    register void *restorer __asm__("x4") = frame->restorer;
    register SignalHandler *target __asm__("x16") = handler;
    __asm__ volatile("mov sp, x1\n"
                     "mov x29, x3\n"
                     "mov x30, x4\n"
                     "br x16"
                     :
                     : "r"(number), "r"(info), "r"(context), "r"(fp), "r"(restorer), "r"(target)
                     : "memory");
    __builtin_unreachable();
}
