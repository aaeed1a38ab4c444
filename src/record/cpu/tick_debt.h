/* Tells whether the kernel's ticks miss a thread, from how its CPU time and its ticks add up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed memory is ready for use. */
typedef struct TickDebt {
    uint64_t debt_ns;   /* CPU time that has brought far too few ticks */
    uint64_t credit_ns; /* of ticks that came before their CPU time was counted */
    bool is_starved;
} TickDebt;

/* `gap_ns` is the CPU time that should bring one tick. The time may be counted at any intervals. */
void tick_debt_add_time(TickDebt *debt, uint64_t used_ns, uint64_t gap_ns);
void tick_debt_add_tick(TickDebt *debt, uint64_t ticked_ns, uint64_t gap_ns);
