/* The registers that a blocked system call gives away on x86-64. */
#include "record/waits/wait_causes.h"

Registers blocked_call_registers(const BlockedCall *call)
{
    /* rdi, rsi, rdx, r10, r8 and r9. vfork keeps its return address in the first. */
    static const uint8_t numbers[] = {5, 4, 1, 10, 8, 9};
    Registers registers = {.value = {[REGISTER_SP] = call->sp, [REGISTER_PC] = call->pc},
                           .known = REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC)};
    for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(numbers); i++) {
        registers.value[numbers[i]] = call->arguments[i];
        registers.known |= REGISTER_BIT(numbers[i]);
    }
    return registers;
}
