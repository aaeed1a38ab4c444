/* perf numbers x0 to x30, and sp, as DWARF does. */
#include "perf/registers.h"

#include <asm/perf_regs.h>

unsigned perf_register_number(unsigned bit)
{
    if (bit == PERF_REG_ARM64_PC)
        return REGISTER_PC;
    return bit <= PERF_REG_ARM64_SP ? bit : REGISTER_COUNT;
}
