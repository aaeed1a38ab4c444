/* perf numbers the AArch64 registers as DWARF does. */
#include "perf/registers.h"

uint64_t perf_registers_mask(void)
{
    return REGISTERS_ALL;
}

void perf_registers_read(Cursor *cursor, Registers *registers)
{
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers->value[i] = cursor_u64(cursor);
    registers->known = REGISTERS_ALL;
}
