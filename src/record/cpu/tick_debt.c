/* Each tick pays for twice its time, so that only a thread that misses most of them runs up a debt. */
#include "record/cpu/tick_debt.h"

#include <glib.h>

enum { STARVED_TICKS = 6, MOST_DEBT_TICKS = 24 };

void tick_debt_add_time(TickDebt *debt, uint64_t used_ns, uint64_t gap_ns)
{
    uint64_t unpaid_ns = used_ns - MIN(used_ns, debt->credit_ns);
    debt->credit_ns = 0;
    debt->debt_ns = MIN(debt->debt_ns + unpaid_ns, MOST_DEBT_TICKS * gap_ns + used_ns);
    /* The ticks of the latest time may be still to come. */
    debt->is_starved |= debt->debt_ns > STARVED_TICKS * gap_ns + used_ns;
}

void tick_debt_add_tick(TickDebt *debt, uint64_t ticked_ns, uint64_t gap_ns)
{
    uint64_t worth_ns = 2 * MAX(ticked_ns, gap_ns);
    uint64_t paid_ns = MIN(debt->debt_ns, worth_ns);
    debt->debt_ns -= paid_ns;
    debt->credit_ns += worth_ns - paid_ns;
    debt->is_starved &= debt->debt_ns > 0;
}
