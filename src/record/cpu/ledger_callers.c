/* Finds callers for the time that perf's slices leave to the kernel. perf tells how much there was, and
 * a timer or a stop tells where. What no such sample claims is a bare [kernel] row.
 *
 * The time of perf's samples in an interpreter goes to stops in the same way. */
#include "record/cpu/ledger_book.h"

#include "base/clock.h"

#define LONGEST_CALL_NS (2 * NS_PER_SECOND)
#define MOST_DEFERRED_NS (200 * NS_PER_MS)

/* Chance leaves this many ticks of kernel time between two samples only rarely. */
enum { SPARE_TICKS = 4 };

void ledger_seek_callers(Ledger *ledger)
{
    ledger->seeks_callers = true;
}

static guint count_until(const GArray *gaps, uint64_t time)
{
    guint count = 0;
    while (count < gaps->len && g_array_index(gaps, Gap, count).time <= time)
        count++;
    return count;
}

static void give_up_first(Ledger *ledger, GArray *gaps, guint count)
{
    g_array_append_vals(ledger->gaps, gaps->data, count);
    g_array_remove_range(gaps, 0, count);
}

static void claim(Ledger *ledger, Thread *thread, GArray *gaps, ClockSample sample)
{
    uint64_t most_ns =
        sample.weight_ns + SPARE_TICKS * MAX(ledger->tick_ns, (uint64_t)ledger->period_ns);
    guint count = count_until(gaps, sample.time + (uint64_t)ledger->period_ns);
    guint first = count;
    for (sample.weight_ns = 0; first && sample.weight_ns < most_ns;)
        sample.weight_ns += g_array_index(gaps, Gap, --first).weight_ns;
    g_array_remove_range(gaps, first, count - first);
    give_up_first(ledger, gaps, first);
    ledger_write(ledger, owner_of(thread), &sample);
}

void ledger_add_kernel_sample(Ledger *ledger, Thread *thread, ClockSample sample)
{
    if (sample.sampler == SAMPLED_BY_TIMER)
        thread->account.unclaimed_ns = 0;
    if (thread->account.held)
        claim(ledger, thread, thread->account.held->items, sample);
}

void ledger_add_stop(Ledger *ledger, Thread *thread, ClockSample sample)
{
    thread->account.last_stack = sample.program_stack;
    if (thread->account.held && thread->account.held->deferred)
        claim(ledger, thread, thread->account.held->deferred, sample);
}

void ledger_forgo_callers(Ledger *ledger, Thread *thread, uint64_t time)
{
    GArray *gaps = thread->account.held ? thread->account.held->items : NULL;
    if (gaps && !ledger->uses_clocks)
        give_up_first(ledger, gaps, count_until(gaps, time));
}

static void release_deferred(Ledger *ledger, GArray *gaps, bool is_final)
{
    guint count = gaps->len;
    for (uint64_t kept_ns = 0; count && !is_final && kept_ns < MOST_DEFERRED_NS;)
        kept_ns += g_array_index(gaps, Gap, --count).weight_ns;
    give_up_first(ledger, gaps, count);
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
    give_up_first(ledger, held->items, count);
    if (held->deferred)
        release_deferred(ledger, held->deferred, is_final);
}
