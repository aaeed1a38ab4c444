/* Shares out a thread's CPU clock where perf does not report its runs. The samples wait until the
 * ledger settles, since the timer's may yet prove biased, and those by stops are weighed together. */
#include "record/cpu/ledger_book.h"

/* Stops may stand for this many times what their rate says, and no more. */
enum { MOST_STRETCH = 4, SPARE_TICKS = 8 };
enum { LONG_CALL_TICKS = 3 };

static void skip_to(Ledger *ledger, Thread *thread, uint64_t clock_ns, uint64_t time)
{
    ThreadAccount *account = &thread->account;
    if (clock_ns <= account->timed_ns)
        return;
    ledger_charge_gap(
        ledger, thread,
        (Gap){.cpu = -1, account->is_kernel_worker, time, clock_ns - account->timed_ns});
    account->timed_ns = clock_ns;
}

/* Returns it with the weight that is not in a row yet. */
static ClockSample weigh_tick(Ledger *ledger, HeldTime *held, ClockSample tick)
{
    ThreadAccount *account = &held->thread->account;
    uint64_t start_ns = tick.clock_ns - MIN(tick.clock_ns, tick.weight_ns);
    /* When a thread other than the first calls exec, it takes the first's id and keeps its own clock. */
    if (tick.clock_ns && !held->last_clock_ns &&
        tick.clock_ns + ledger->tick_ns < account->timed_ns)
        account->timed_ns = account->clock_ns = start_ns;
    if (tick.clock_ns) {
        skip_to(ledger, held->thread, start_ns, tick.time);
        tick.weight_ns = tick.clock_ns - MIN(tick.clock_ns, account->timed_ns);
    }
    account->timed_ns += tick.weight_ns;
    return tick;
}

/* Whether the thread has been off its processor since the tick before. A long call is weighed rightly. */
static bool follows_wait(const Ledger *ledger, const ClockSample *tick, uint64_t last_time)
{
    bool is_long_call =
        tick->stack != tick->program_stack && tick->weight_ns > LONG_CALL_TICKS * ledger->tick_ns;
    return tick->time > last_time + tick->weight_ns + ledger->tick_ns / 2 && !is_long_call;
}

/* The time since the last tick is less for one that comes soon after a wait, although every tick is as
 * likely as another. So those that follow a wait share their time equally. */
static void write_ticks(Ledger *ledger, HeldTime *held, const GArray *ticks)
{
    g_autofree bool *shares = g_new(bool, ticks->len + 1);
    uint64_t shared_ns = 0;
    uint64_t shared_count = 0;
    for (guint i = 0; i < ticks->len; i++) {
        const ClockSample *tick = &g_array_index(ticks, ClockSample, i);
        shares[i] =
            held->tick_time && tick->program_stack && follows_wait(ledger, tick, held->tick_time);
        shared_ns += shares[i] ? tick->weight_ns : 0;
        shared_count += shares[i];
        held->tick_time = tick->time;
    }
    for (guint i = 0; i < ticks->len; i++) {
        ClockSample tick = g_array_index(ticks, ClockSample, i);
        if (shares[i] && shared_count) {
            tick.weight_ns = shared_ns / shared_count--;
            shared_ns -= tick.weight_ns;
        }
        ledger_charge_sample(ledger, held->thread, &tick);
    }
}

static void write_stops(Ledger *ledger, HeldTime *held, ClockSample *stops, size_t count)
{
    ThreadAccount *account = &held->thread->account;
    uint64_t nominal_ns = 0;
    for (size_t i = 0; i < count; i++)
        nominal_ns += stops[i].weight_ns;
    uint64_t end_ns = stops[count - 1].clock_ns;
    uint64_t most_ns = MOST_STRETCH * nominal_ns + SPARE_TICKS * ledger->tick_ns;
    skip_to(ledger, held->thread, end_ns - MIN(end_ns, most_ns), stops[0].time);
    for (size_t i = 0; i < count; i++) {
        uint64_t left_ns = end_ns - MIN(end_ns, account->timed_ns);
        uint64_t own_ns = stops[i].weight_ns;
        stops[i].weight_ns = (uint64_t)((unsigned __int128)left_ns * own_ns / MAX(nominal_ns, 1));
        nominal_ns -= own_ns;
        account->timed_ns += stops[i].weight_ns;
        ledger_charge_sample(ledger, held->thread, &stops[i]);
    }
}

void ledger_release_samples(Ledger *ledger, HeldTime *held)
{
    ClockSample *samples = (void *)held->items->data;
    size_t stop_count = 0;
    g_autoptr(GArray) ticks =
        g_array_sized_new(false, false, sizeof(ClockSample), held->items->len);
    for (size_t i = 0; i < held->items->len; i++) {
        ClockSample sample = samples[i];
        bool is_stop = sample.sampler == SAMPLED_BY_PTRACE;
        if (is_stop && sample.time >= held->stops_since)
            samples[stop_count++] = sample;
        else if (!is_stop && sample.time < held->stops_since)
            g_array_append_vals(ticks, (ClockSample[]){weigh_tick(ledger, held, sample)}, 1);
        held->last_clock_ns = MAX(held->last_clock_ns, sample.clock_ns);
    }
    write_ticks(ledger, held, ticks);
    if (stop_count)
        write_stops(ledger, held, samples, stop_count);
    g_array_set_size(held->items, 0);
}

void ledger_count_stops(Ledger *ledger, Thread *thread, uint64_t since)
{
    HeldTime *held = ledger_hold(ledger, thread);
    if (since == UINT64_MAX)
        ledger_release_samples(ledger, held);
    held->stops_since = since;
}

uint64_t ledger_write_off(Ledger *ledger, Thread *thread, uint64_t time, uint64_t kept_ns)
{
    ThreadAccount *account = &thread->account;
    if (account->held) {
        ledger_release_samples(ledger, account->held);
        account->clock_ns = MAX(account->clock_ns, account->held->last_clock_ns);
    }
    uint64_t timed_ns = account->timed_ns;
    skip_to(ledger, thread, account->clock_ns - MIN(account->clock_ns, kept_ns), time);
    return account->timed_ns - timed_ns;
}
