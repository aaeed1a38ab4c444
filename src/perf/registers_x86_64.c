/* Maps perf's x86-64 register numbers to DWARF's. */
#include "perf/registers.h"

#include <asm/perf_regs.h>

uint64_t perf_registers_mask(void)
{
    return (REGISTER_BIT(PERF_REG_X86_IP + 1) - 1) | 0xffULL << PERF_REG_X86_R8;
}

void perf_registers_read(Cursor *cursor, Registers *registers)
{
    /* perf sends ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15. */
    static const uint8_t numbers[REGISTER_COUNT] = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                    8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers->value[numbers[i]] = cursor_u64(cursor);
    registers->known = REGISTERS_ALL;
}
