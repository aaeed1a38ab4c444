/* The bookkeeping of CPU time. */
#include "record/cpu/ledger_book.h"

#include "base/clock.h"
#include "format/notes.h"

#define MOST_SWITCH_NS (50 * NS_PER_US)
#define NOTABLE_UNSAMPLED_NS (100 * NS_PER_MS)

enum { JITTER_DIVISOR = 128 };

Ledger *ledger_new(Writer *writer, Resolver *resolver, uint64_t period_ns, int cpu_limit)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    Ledger *ledger = g_new(Ledger, 1);
    TableWriter *samples = period_ns ? writer_table(writer, &samples_table) : NULL;
    *ledger = (Ledger){writer, resolver, samples, (int64_t)period_ns, cpu_limit, timespec_ns(tick)};
    ledger->gaps = g_array_new(false, false, sizeof(Gap));
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_array_unref(ledger->gaps);
    g_free(ledger);
}

void ledger_write(Ledger *ledger, RowOwner owner, const ClockSample *sample)
{
    const uint64_t row[] = {
        [SAMPLE_TIME] = sample->time,       [SAMPLE_PROCESS] = owner.process,
        [SAMPLE_THREAD] = owner.thread,     [SAMPLE_CPU] = (uint64_t)sample->cpu,
        [SAMPLE_STACK] = sample->stack,     [SAMPLE_WEIGHT] = sample->weight_ns,
        [SAMPLE_SAMPLER] = sample->sampler,
    };
    ledger->sampled_ns[sample->sampler] += sample->weight_ns;
    if (ledger->samples && sample->weight_ns)
        table_writer_append(ledger->samples, row);
}

HeldTime *ledger_hold(Ledger *ledger, Thread *thread)
{
    HeldTime *held = thread->account.held;
    if (!held) {
        held = thread->account.held = g_new(HeldTime, 1);
        guint item_bytes = ledger->uses_clocks ? sizeof(ClockSample) : sizeof(Gap);
        *held = (HeldTime){thread, .items = g_array_new(false, false, item_bytes),
                           .stops_since = UINT64_MAX};
    }
    if (!held->link.data) {
        held->link.data = held;
        g_queue_push_tail_link(&ledger->held, &held->link);
    }
    return held;
}

static void release(Ledger *ledger, HeldTime *held, uint64_t time, bool is_final)
{
    if (ledger->uses_clocks)
        ledger_release_samples(ledger, held);
    else
        ledger_release_gaps(ledger, held, time, is_final);
    if (held->items->len || (held->deferred && held->deferred->len) || !held->link.data)
        return;
    g_queue_unlink(&ledger->held, &held->link);
    held->link.data = NULL;
}

static void add_gap(Ledger *ledger, Gap gap)
{
    if (gap.weight_ns && ledger->samples)
        g_array_append_val(ledger->gaps, gap);
    ledger->charged_ns += gap.weight_ns;
    ledger->kernel_ns += gap.is_kernel ? gap.weight_ns : 0;
}

void ledger_settle(Ledger *ledger, uint64_t time, bool is_final)
{
    for (GList *link = ledger->held.head, *next; link; link = next) {
        next = link->next;
        release(ledger, link->data, time, is_final);
    }
    for (guint i = 0; i < ledger->gaps->len; i++) {
        const Gap *gap = &g_array_index(ledger->gaps, Gap, i);
        if (!gap->weight_ns)
            continue;
        uint32_t stack =
            resolver_label(ledger->resolver, 0, gap->is_kernel ? NAME_KERNEL : NAME_UNSAMPLED);
        ledger_write(ledger, gap->owner,
                     &(ClockSample){SAMPLED_BY_NONE, gap->cpu, MAX(gap->time, ledger->settle_time),
                                    stack, .weight_ns = gap->weight_ns});
        ledger->unsampled_ns += gap->is_kernel ? 0 : gap->weight_ns;
    }
    g_array_set_size(ledger->gaps, 0);
    ledger->settle_time = time;
}

/* Takes up to `most` out of a balance, and returns how much it took. */
static uint64_t draw(uint64_t *balance, uint64_t most)
{
    uint64_t taken = MIN(*balance, most);
    *balance -= taken;
    return taken;
}

static void charge(Thread *thread, uint64_t weight_ns)
{
    thread->process->account.charged_ns += weight_ns;
    thread->account.charged_ns += weight_ns;
}

void ledger_charge_sample(Ledger *ledger, Thread *thread, const ClockSample *sample)
{
    charge(thread, sample->weight_ns);
    ledger->charged_ns += sample->weight_ns;
    ledger_write(ledger, owner_of(thread), sample);
}

/* The ticks that fall in such threads are a fair sample of them all. */
static bool is_brief(const Ledger *ledger, const Thread *thread)
{
    return thread->account.shares_samples && thread->account.charged_ns < ledger->tick_ns &&
           thread->tid != thread->process->pid;
}

void ledger_charge_gap(Ledger *ledger, Thread *thread, Gap gap)
{
    gap.owner = owner_of(thread);
    gap.weight_ns -= draw(&thread->process->account.excess_ns, gap.weight_ns);
    const ProcessAccount *shared = &thread->process->account;
    /* A stack's lease lasts until the next settling. */
    if (!gap.is_kernel && is_brief(ledger, thread) && shared->brief_time > ledger->settle_time) {
        ledger_charge_sample(ledger, thread,
                             &(ClockSample){SAMPLED_BY_NONE, gap.cpu,
                                            MAX(gap.time, ledger->settle_time), shared->brief_stack,
                                            .weight_ns = gap.weight_ns});
        return;
    }
    charge(thread, gap.weight_ns);
    if (!gap.is_kernel || !ledger->seeks_callers) {
        add_gap(ledger, gap);
        return;
    }
    ledger->charged_ns += gap.weight_ns;
    ledger->kernel_ns += gap.weight_ns;
    thread->account.kernel_ns += gap.weight_ns;
    thread->account.unclaimed_ns += gap.weight_ns;
    g_array_append_val(ledger_hold(ledger, thread)->items, gap);
}

/* Returns the new balance. The sampler has a timer for each thread on each processor. */
static int64_t add_unexplained(const Ledger *ledger, Thread *thread, int cpu, int64_t change_ns)
{
    if (!thread->account.unexplained_on)
        thread->account.unexplained_on = g_new0(int64_t, ledger->cpu_limit);
    thread->account.unexplained_ns += change_ns;
    thread->process->account.unexplained_ns += change_ns;
    return thread->account.unexplained_on[cpu] += change_ns;
}

void ledger_add_slice(Ledger *ledger, Thread *thread, TimeSlice slice)
{
    int64_t period_ns = ledger->period_ns;
    int64_t length_ns = (int64_t)(slice.end - slice.start);
    if (!period_ns) {
        charge(thread, (uint64_t)length_ns);
        return;
    }
    int64_t unexplained_ns = add_unexplained(ledger, thread, slice.cpu, length_ns);
    /* A sample that is half a period late is not coming. */
    while (!thread->account.is_timed && unexplained_ns >= period_ns + period_ns / 2) {
        unexplained_ns = add_unexplained(ledger, thread, slice.cpu, -period_ns);
        uint64_t due_time = slice.end - (uint64_t)MIN(unexplained_ns, length_ns);
        thread->account.last_stack = 0;
        ledger_charge_gap(
            ledger, thread,
            (Gap){.cpu = slice.cpu, slice.gaps_are_kernel, due_time, (uint64_t)period_ns});
    }
}

static ClockSample weigh_sample(Ledger *ledger, Thread *thread, ClockSample sample)
{
    /* When related threads take turns, the kernel hands the running timer from one to the next.
     * A thread is still charged for no more than it ran, give or take the timer's jitter. */
    int64_t most_ns =
        thread->account.unexplained_ns + (int64_t)thread->account.charged_ns / JITTER_DIVISOR;
    uint64_t weight_ns = (uint64_t)CLAMP(most_ns, 1, ledger->period_ns);
    add_unexplained(ledger, thread, sample.cpu, -(int64_t)weight_ns);
    sample.weight_ns = weight_ns - draw(&thread->process->account.excess_ns, weight_ns / 2);
    ledger->kernel_ns += sample.stack != sample.program_stack ? sample.weight_ns : 0;
    if (thread->account.held)
        thread->account.held->user_time = sample.time;
    return sample;
}

void ledger_add_sample(Ledger *ledger, Thread *thread, ClockSample sample)
{
    sample = weigh_sample(ledger, thread, sample);
    thread->account.last_stack = sample.program_stack;
    ledger_charge_sample(ledger, thread, &sample);
}

void ledger_defer_sample(Ledger *ledger, Thread *thread, ClockSample sample)
{
    Gap gap = {owner_of(thread), sample.cpu, false, sample.time,
               weigh_sample(ledger, thread, sample).weight_ns};
    charge(thread, gap.weight_ns);
    ledger->charged_ns += gap.weight_ns;
    HeldTime *held = ledger_hold(ledger, thread);
    if (!held->deferred)
        held->deferred = g_array_new(false, false, sizeof(Gap));
    g_array_append_val(held->deferred, gap);
}

void ledger_use_clocks(Ledger *ledger)
{
    ledger->uses_clocks = true;
}

void ledger_add_clock_sample(Ledger *ledger, Thread *thread, ClockSample sample)
{
    if (is_brief(ledger, thread) && !thread->account.last_stack && sample.program_stack) {
        thread->process->account.brief_time = sample.time;
        thread->process->account.brief_stack = sample.stack;
    }
    thread->account.last_stack = sample.program_stack;
    if (ledger->uses_clocks) {
        g_array_append_val(ledger_hold(ledger, thread)->items, sample);
        return;
    }
    /* The timer follows the CPU clock, so whatever more the runs show, a hypervisor took. */
    add_unexplained(ledger, thread, 0, -thread->account.unexplained_ns);
    memset(thread->account.unexplained_on, 0, (size_t)ledger->cpu_limit * sizeof(int64_t));
    ledger_charge_sample(ledger, thread, &sample);
}

void ledger_explain(Ledger *ledger, uint64_t unsampled_ns)
{
    ledger->explained_ns += unsampled_ns;
}

void ledger_close_thread(Ledger *ledger, Thread *thread, uint64_t time)
{
    if (ledger->uses_clocks)
        ledger_write_off(ledger, thread, time, 0);
    HeldTime *held = g_steal_pointer(&thread->account.held);
    if (held) {
        release(ledger, held, time, true);
        g_array_unref(held->items);
        g_clear_pointer(&held->deferred, g_array_unref);
        g_free(held);
    }
    int64_t rest_ns = thread->account.unexplained_ns;
    thread->account.unexplained_ns = 0;
    g_clear_pointer(&thread->account.unexplained_on, g_free);
    thread->process->account.unexplained_ns -= rest_ns;
    if (rest_ns > 0)
        ledger_charge_gap(ledger, thread, (Gap){.cpu = -1, .time = time, (uint64_t)rest_ns});
    if (thread->tid == thread->process->pid)
        ledger->last_leader = owner_of(thread);
}

static void on_thread_began(void *ledger, Thread *thread, uint64_t time)
{
    (void)ledger, (void)time;
    thread->account.last_stack = 0;
    thread->account.unclaimed_ns = thread->account.lack_time = 0;
    thread->account.shares_samples = false;
    thread->account.is_timed = thread->account.is_probed = thread->account.is_found = false;
}

static void on_thread_ending(void *ledger, Thread *thread, uint64_t time)
{
    ledger_close_thread(ledger, thread, time);
}

void ledger_observe(Ledger *ledger, Tasks *tasks)
{
    tasks_observe(tasks, (TaskObserver){.thread_began = on_thread_began,
                                        .thread_ending = on_thread_ending,
                                        .context = ledger});
}

/* The scheduler charges a thread for the switches to and from it, which lie outside perf's slices.
 * Returns how much of a shortfall that explains. */
static uint64_t charge_switches(Ledger *ledger, Process *process, uint64_t time, uint64_t short_ns)
{
    uint64_t count = 0;
    for (guint i = 0; i < process->threads->len; i++)
        count += ((Thread *)process->threads->pdata[i])->account.switches;
    uint64_t each_ns = MIN(short_ns / MAX(count, 1), MOST_SWITCH_NS);
    for (guint i = 0; i < process->threads->len; i++) {
        Thread *thread = process->threads->pdata[i];
        if (thread->account.switches)
            ledger_charge_gap(ledger, thread,
                              (Gap){.cpu = -1, true, time, thread->account.switches * each_ns});
        thread->account.switches = 0;
    }
    return count * each_ns;
}

void ledger_check_process(Ledger *ledger, Process *process, uint64_t time)
{
    /* A timer that is late still brings all of its time. */
    if (ledger->uses_clocks)
        return;
    clockid_t clock;
    uint64_t used_ns = clock_getcpuclockid(process->pid, &clock) == 0 ? clock_read_ns(clock) : 0;
    if (!used_ns)
        return;
    /* The clock lags by up to a tick for each running thread, and has run on since `time`. */
    uint64_t running = MIN(process->threads->len, (guint)ledger->cpu_limit);
    uint64_t lag_ns = running * ledger->tick_ns;
    uint64_t lead_ns = running * (clock_now_ns() - time);
    ProcessAccount *account = &process->account;
    account->excess_ns = account->charged_ns - MIN(account->charged_ns, used_ns + lag_ns);

    uint64_t known_ns = account->charged_ns + (uint64_t)MAX(account->unexplained_ns, 0) + lead_ns;
    if (used_ns <= known_ns + lag_ns)
        return;
    known_ns += charge_switches(ledger, process, time, used_ns - known_ns);
    if (used_ns <= known_ns + lag_ns)
        return;
    Thread *first = process->threads->pdata[0];
    RowOwner owner = owner_of(first);
    if (process->threads->len == 1) {
        charge(first, used_ns - known_ns);
    } else {
        owner.thread = 0;
        account->charged_ns += used_ns - known_ns;
    }
    add_gap(ledger, (Gap){owner, -1, false, time, used_ns - known_ns});
}

/* A thread that a hypervisor has stopped seems to run and brings no sample, so that time is in gaps.
 * A process that ends soon after has no later rows to take it off. */
static void lighten_gaps(Ledger *ledger, uint64_t excess_ns)
{
    Gap *gaps = (void *)ledger->gaps->data;
    uint64_t left_ns = 0;
    for (guint i = 0; i < ledger->gaps->len; i++)
        left_ns += gaps[i].weight_ns;
    for (guint i = 0; i < ledger->gaps->len && left_ns; i++) {
        uint64_t share_ns = (uint64_t)((unsigned __int128)excess_ns * gaps[i].weight_ns / left_ns);
        left_ns -= gaps[i].weight_ns;
        excess_ns -= share_ns;
        ledger->charged_ns -= draw(&gaps[i].weight_ns, share_ns);
    }
}

static void warn_of_unsampled(const Ledger *ledger)
{
    uint64_t unsampled_ns = ledger->unsampled_ns - MIN(ledger->unsampled_ns, ledger->explained_ns);
    if (unsampled_ns <= MAX(NOTABLE_UNSAMPLED_NS, ledger->charged_ns / 10))
        return;
    double percent = 100.0 * (double)unsampled_ns / (double)ledger->charged_ns;
    if (ledger->uses_clocks)
        note_warning(ledger->writer,
                     "%.0f%% of the CPU time is " NAME_UNSAMPLED ": it was spent in starting and "
                     "ending threads and programs, or in ones that ran for too few milliseconds "
                     "to be sampled; perf sees more of those, and 'kymo doctor' tells how to "
                     "allow it",
                     percent);
    else
        note_warning(ledger->writer,
                     "%.0f%% of the CPU time is " NAME_UNSAMPLED ": it was spent in threads that "
                     "ran for less than a sampling period or in set-uid programs, or its samples "
                     "were lost; a higher --rate sees more of brief threads",
                     percent);
}

static void note_samplers(const Ledger *ledger)
{
    const uint64_t *sampled_ns = ledger->sampled_ns;
    g_autoptr(GString) shares = g_string_new(NULL);
    for (SampledBy by = SAMPLED_BY_PERF; ledger->samples && by < SAMPLED_BY_COUNT; by++)
        if (sampled_ns[by])
            g_string_append_printf(shares, "%s%s %.3g%%", shares->len ? ", " : "", sampler_name(by),
                                   100.0 * (double)sampled_ns[by] / (double)ledger->charged_ns);
    if (shares->len)
        note_setting(ledger->writer, "samplers", "%s", shares->str);
}

void ledger_finish(Ledger *ledger, FinalAccount account, bool is_one_process, uint64_t time)
{
    uint64_t missing_ns = account.user_ns + account.system_ns + account.unreaped_ns;
    uint64_t excess_ns = ledger->charged_ns - draw(&missing_ns, ledger->charged_ns);
    /* The rest of an excess is true: rusage lacks the children that nobody waited for. */
    lighten_gaps(ledger, MIN(excess_ns, account.stolen_ns));
    draw(&account.system_ns, ledger->uses_clocks ? account.system_ns : ledger->kernel_ns);
    RowOwner owner = is_one_process ? ledger->last_leader : (RowOwner){0};
    add_gap(ledger, (Gap){owner, -1, true, time, draw(&missing_ns, account.system_ns)});
    add_gap(ledger, (Gap){owner, -1, false, time, missing_ns});
    ledger_settle(ledger, time, true);
    note_samplers(ledger);
    warn_of_unsampled(ledger);
}
