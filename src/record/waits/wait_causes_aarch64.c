/* The registers that a blocked system call gives away on AArch64. The link register is not one. */
#include "record/waits/wait_causes.h"

Registers blocked_call_registers(const BlockedCall *call)
{
    return (Registers){.value = {[REGISTER_SP] = call->sp, [REGISTER_PC] = call->pc},
                       .known = REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC)};
}
