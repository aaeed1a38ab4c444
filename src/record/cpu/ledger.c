/* The bookkeeping of CPU time. */
#include "record/cpu/ledger.h"

#include "base/clock.h"
#include "format/notes.h"
#include "tables/cpu.h"

#define NOTABLE_UNSAMPLED_NS (100 * NS_PER_MS)

enum { JITTER_DIVISOR = 128 };

typedef struct RowOwner {
    uint32_t process;
    uint32_t thread;
} RowOwner;

/* Time that no sample saw. */
typedef struct Gap {
    RowOwner owner;
    int cpu;
    bool is_kernel;
    uint64_t time;
    uint64_t weight_ns;
} Gap;

struct Ledger {
    Writer *writer;
    Resolver *resolver;
    TableWriter *samples; /* or NULL */
    int64_t period_ns;
    int cpu_limit;
    uint64_t tick_ns;
    bool uses_timers;

    GArray *gaps; /* those that are in no row yet */
    uint64_t charged_ns;
    uint64_t kernel_ns;
    uint64_t unsampled_ns;
    RowOwner last_leader; /* the main thread that ended last */
};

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

static RowOwner owner_of(const Thread *thread)
{
    return (RowOwner){thread->process->id, thread->id};
}

static void write_row(Ledger *ledger, RowOwner owner, int cpu, uint64_t time, uint32_t stack,
                      uint64_t weight_ns)
{
    const uint64_t row[] = {
        [SAMPLE_TIME] = time,           [SAMPLE_PROCESS] = owner.process,
        [SAMPLE_THREAD] = owner.thread, [SAMPLE_CPU] = (uint64_t)cpu,
        [SAMPLE_STACK] = stack,         [SAMPLE_WEIGHT] = weight_ns,
    };
    table_writer_append(ledger->samples, row);
}

static void add_gap(Ledger *ledger, RowOwner owner, int cpu, uint64_t time, bool is_kernel,
                    uint64_t weight_ns)
{
    if (weight_ns && ledger->samples)
        g_array_append_vals(ledger->gaps, &(Gap){owner, cpu, is_kernel, time, weight_ns}, 1);
    ledger->charged_ns += weight_ns;
    ledger->kernel_ns += is_kernel ? weight_ns : 0;
}

void ledger_settle(Ledger *ledger)
{
    for (guint i = 0; i < ledger->gaps->len; i++) {
        const Gap *gap = &g_array_index(ledger->gaps, Gap, i);
        if (!gap->weight_ns)
            continue;
        const char *name = gap->is_kernel ? NAME_KERNEL : NAME_UNSAMPLED;
        write_row(ledger, gap->owner, gap->cpu, gap->time,
                  resolver_label(ledger->resolver, 0, name), gap->weight_ns);
        ledger->unsampled_ns += gap->is_kernel ? 0 : gap->weight_ns;
    }
    g_array_set_size(ledger->gaps, 0);
}

/* Takes up to `most` out of a balance, and returns how much it took. */
static uint64_t draw(uint64_t *balance, uint64_t most)
{
    uint64_t taken = MIN(*balance, most);
    *balance -= taken;
    return taken;
}

static void charge(Thread *thread, uint32_t stack, uint64_t weight_ns)
{
    thread->process->account.charged_ns += weight_ns;
    thread->account.charged_ns += weight_ns;
    thread->account.last_stack = stack;
}

static void charge_sample(Ledger *ledger, Thread *thread, int cpu, uint64_t time, uint32_t stack,
                          uint64_t weight_ns)
{
    charge(thread, stack, weight_ns);
    ledger->charged_ns += weight_ns;
    if (ledger->samples)
        write_row(ledger, owner_of(thread), cpu, time, stack, weight_ns);
}

static void charge_gap(Ledger *ledger, Thread *thread, int cpu, uint64_t time, bool is_kernel,
                       uint64_t gap_ns)
{
    gap_ns -= draw(&thread->process->account.excess_ns, gap_ns);
    charge(thread, 0, gap_ns);
    add_gap(ledger, owner_of(thread), cpu, time, is_kernel, gap_ns);
}

/* Returns the new balance. The sampler has a timer for each thread on each processor. */
static int64_t add_unexplained(const Ledger *ledger, Thread *thread, int cpu, int64_t change_ns)
{
    if (!thread->account.unexplained_ns)
        thread->account.unexplained_ns = g_new0(int64_t, ledger->cpu_limit);
    thread->process->account.unexplained_ns += change_ns;
    return thread->account.unexplained_ns[cpu] += change_ns;
}

void ledger_add_slice(Ledger *ledger, Thread *thread, TimeSlice slice)
{
    int64_t period_ns = ledger->period_ns;
    int64_t length_ns = (int64_t)(slice.end - slice.start);
    if (!period_ns) {
        charge(thread, 0, (uint64_t)length_ns);
        return;
    }
    int64_t unexplained_ns = add_unexplained(ledger, thread, slice.cpu, length_ns);
    /* A sample that is half a period late is not coming. */
    while (!thread->account.is_timed && unexplained_ns >= period_ns + period_ns / 2) {
        unexplained_ns = add_unexplained(ledger, thread, slice.cpu, -period_ns);
        uint64_t due_time = slice.end - (uint64_t)MIN(unexplained_ns, length_ns);
        charge_gap(ledger, thread, slice.cpu, due_time, slice.gaps_are_kernel, (uint64_t)period_ns);
    }
}

int64_t ledger_unexplained_ns(const Ledger *ledger, const Thread *thread)
{
    int64_t sum_ns = 0;
    for (int cpu = 0; thread->account.unexplained_ns && cpu < ledger->cpu_limit; cpu++)
        sum_ns += thread->account.unexplained_ns[cpu];
    return sum_ns;
}

void ledger_add_sample(Ledger *ledger, Thread *thread, int cpu, uint64_t time, uint32_t stack,
                       bool is_in_kernel)
{
    /* When related threads take turns, the kernel hands the running timer from one to the next.
     * A thread is still charged for no more than it ran, give or take the timer's jitter. */
    int64_t most_ns = ledger_unexplained_ns(ledger, thread) +
                      (int64_t)thread->account.charged_ns / JITTER_DIVISOR;
    uint64_t weight_ns = (uint64_t)CLAMP(most_ns, 1, ledger->period_ns);
    add_unexplained(ledger, thread, cpu, -(int64_t)weight_ns);
    weight_ns -= draw(&thread->process->account.excess_ns, weight_ns / 2);
    ledger->kernel_ns += is_in_kernel ? weight_ns : 0;
    charge_sample(ledger, thread, cpu, time, stack, weight_ns);
}

void ledger_use_timers(Ledger *ledger)
{
    ledger->uses_timers = true;
}

void ledger_add_timed_sample(Ledger *ledger, Thread *thread, int cpu, uint64_t time, uint32_t stack,
                             uint64_t weight_ns)
{
    /* The timer follows the CPU clock, so whatever more the runs show, a hypervisor took. */
    if (!ledger->uses_timers)
        add_unexplained(ledger, thread, 0, -ledger_unexplained_ns(ledger, thread));
    thread->account.timed_ns += weight_ns;
    charge_sample(ledger, thread, cpu, time, stack, weight_ns);
}

void ledger_close_thread(Ledger *ledger, Thread *thread, uint64_t time)
{
    ThreadAccount *account = &thread->account;
    if (account->clock_ns > account->timed_ns)
        charge_gap(ledger, thread, -1, time, false, account->clock_ns - account->timed_ns);
    account->timed_ns = MAX(account->timed_ns, account->clock_ns);
    int64_t rest_ns = ledger_unexplained_ns(ledger, thread);
    g_clear_pointer(&thread->account.unexplained_ns, g_free);
    thread->process->account.unexplained_ns -= rest_ns;
    if (rest_ns > 0)
        charge_gap(ledger, thread, -1, time, false, (uint64_t)rest_ns);
    if (thread->tid == thread->process->pid)
        ledger->last_leader = owner_of(thread);
}

static void on_thread_began(void *ledger, Thread *thread, uint64_t time)
{
    (void)ledger, (void)time;
    thread->account.last_stack = 0;
    thread->account.is_timed = false;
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

void ledger_check_process(Ledger *ledger, Process *process, uint64_t time)
{
    /* A timer that is late still brings all of its time. */
    if (ledger->uses_timers)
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
    Thread *first = process->threads->pdata[0];
    RowOwner owner = owner_of(first);
    if (process->threads->len == 1) {
        charge(first, 0, used_ns - known_ns);
    } else {
        owner.thread = 0;
        account->charged_ns += used_ns - known_ns;
    }
    add_gap(ledger, owner, -1, time, false, used_ns - known_ns);
}

/* A thread that a hypervisor has stopped seems to run and brings no sample, so that time is in gaps.
 * A process that ends soon after has no later rows to take it off. */
static void lighten_gaps(Ledger *ledger, uint64_t excess_ns)
{
    Gap *gaps = (void *)ledger->gaps->data;
    uint64_t left_ns = 0;
    for (guint i = 0; i < ledger->gaps->len; i++)
        left_ns += gaps[i].weight_ns;
    for (guint i = 0; i < ledger->gaps->len; i++) {
        uint64_t share_ns = (uint64_t)((unsigned __int128)excess_ns * gaps[i].weight_ns / left_ns);
        left_ns -= gaps[i].weight_ns;
        excess_ns -= share_ns;
        ledger->charged_ns -= draw(&gaps[i].weight_ns, share_ns);
    }
}

static void warn_of_unsampled(const Ledger *ledger)
{
    if (ledger->unsampled_ns <= MAX(NOTABLE_UNSAMPLED_NS, ledger->charged_ns / 10))
        return;
    double percent = 100.0 * (double)ledger->unsampled_ns / (double)ledger->charged_ns;
    if (ledger->uses_timers)
        note_warning(ledger->writer,
                     "%.0f%% of the CPU time is " NAME_UNSAMPLED ": it was spent in threads that "
                     "ended before the kernel's next tick (every %.3g ms), or in programs that the "
                     "runtime cannot enter; use --sampler perf where that is allowed",
                     percent, (double)ledger->tick_ns / NS_PER_MS);
    else
        note_warning(ledger->writer,
                     "%.0f%% of the CPU time is " NAME_UNSAMPLED ": it was spent in threads that "
                     "ran for less than a sampling period or in set-uid programs, or its samples "
                     "were lost; a higher --rate sees more of brief threads",
                     percent);
}

void ledger_finish(Ledger *ledger, FinalAccount account, bool is_one_process, uint64_t time)
{
    uint64_t missing_ns = account.user_ns + account.system_ns + account.unreaped_ns;
    uint64_t excess_ns = ledger->charged_ns - draw(&missing_ns, ledger->charged_ns);
    /* The rest of an excess is true: rusage lacks the children that nobody waited for. */
    lighten_gaps(ledger, MIN(excess_ns, account.stolen_ns));
    draw(&account.system_ns, ledger->uses_timers ? account.system_ns : ledger->kernel_ns);
    RowOwner owner = is_one_process ? ledger->last_leader : (RowOwner){0};
    add_gap(ledger, owner, -1, time, true, draw(&missing_ns, account.system_ns));
    add_gap(ledger, owner, -1, time, false, missing_ns);
    ledger_settle(ledger);
    warn_of_unsampled(ledger);
}
