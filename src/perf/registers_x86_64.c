/* Maps perf's x86-64 register numbers to DWARF's. */
#include "perf/registers.h"

#include <asm/perf_regs.h>

unsigned perf_register_number(unsigned bit)
{
    /* ax, bx, cx, dx, si, di, bp, sp and ip */
    static const uint8_t first[] = {0, 3, 2, 1, 4, 5, REGISTER_FP, REGISTER_SP, REGISTER_PC};
    if (bit >= PERF_REG_X86_R8 && bit <= PERF_REG_X86_R15)
        return bit - PERF_REG_X86_R8 + 8;
    return bit < sizeof first ? first[bit] : REGISTER_COUNT;
}
