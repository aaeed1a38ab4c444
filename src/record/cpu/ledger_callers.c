/* Finds callers for the time that perf's slices leave to the kernel. perf tells how much there was, and
 * a timer or a stop tells where. What no such sample claims is a bare [kernel] row. */
#include "record/cpu/ledger_book.h"

#include "base/clock.h"

#define LONGEST_CALL_NS (2 * NS_PER_SECOND)

/* Chance leaves this many ticks of kernel time between two samples only rarely. */
enum { SPARE_TICKS = 4 };

void ledger_seek_callers(Ledger *ledger)
{
    ledger->seeks_callers = true;
}

static guint count_until(const HeldTime *held, uint64_t time)
{
    guint count = 0;
    while (count < held->items->len && g_array_index(held->items, Gap, count).time <= time)
        count++;
    return count;
}

static void give_up_first(Ledger *ledger, HeldTime *held, guint count)
{
    g_array_append_vals(ledger->gaps, held->items->data, count);
    g_array_remove_range(held->items, 0, count);
}

void ledger_add_kernel_sample(Ledger *ledger, Thread *thread, ClockSample sample)
{
    if (sample.sampler == SAMPLED_BY_TIMER)
        thread->account.unclaimed_ns = 0;
    HeldTime *held = thread->account.held;
    if (!held)
        return;
    uint64_t most_ns =
        sample.weight_ns + SPARE_TICKS * MAX(ledger->tick_ns, (uint64_t)ledger->period_ns);
    guint count = count_until(held, sample.time + (uint64_t)ledger->period_ns);
    guint first = count;
    for (sample.weight_ns = 0; first && sample.weight_ns < most_ns;)
        sample.weight_ns += g_array_index(held->items, Gap, --first).weight_ns;
    g_array_remove_range(held->items, first, count - first);
    give_up_first(ledger, held, first);
    ledger_write(ledger, owner_of(thread), &sample);
}

void ledger_forgo_callers(Ledger *ledger, Thread *thread, uint64_t time)
{
    if (thread->account.held && !ledger->uses_clocks)
        give_up_first(ledger, thread->account.held, count_until(thread->account.held, time));
}

void ledger_release_gaps(Ledger *ledger, HeldTime *held, uint64_t time, bool is_final)
{
    guint count = held->items->len;
    /* A call that is still going on will bring its sample when it returns. */
    for (uint64_t kept_ns = 0; count && !is_final; count--) {
        const Gap *gap = &g_array_index(held->items, Gap, count - 1);
        bool may_be_claimed =
            gap->time > held->user_time || kept_ns < SPARE_TICKS * ledger->tick_ns;
        bool is_running =
            g_array_index(held->items, Gap, held->items->len - 1).time > ledger->settle_time;
        if (!may_be_claimed || !is_running || gap->time + LONGEST_CALL_NS < time)
            break;
        kept_ns += gap->weight_ns;
    }
    give_up_first(ledger, held, count);
}
