/* The bookkeeping of CPU time. */
#include "record/ledger.h"

#include "base/clock.h"
#include "format/notes.h"
#include "format/tables_cpu.h"
#include "record/tasks.h"

#define NOTABLE_UNSAMPLED_NS (100 * NS_PER_MS)

typedef struct Owner {
    uint32_t process;
    uint32_t thread;
} Owner;

struct Ledger {
    Writer *writer;
    Resolver *resolver;
    TableWriter *samples;
    int64_t period_ns;
    int cpu_limit;
    uint64_t tick_ns;
    bool uses_timers;

    /* When related threads take turns, the kernel hands the running timer from one to the next.
     * So one that ends may have been charged for more than it ran, and another for less. */
    uint64_t credit_ns;
    uint64_t charged_ns;
    uint64_t kernel_ns;
    uint64_t unsampled_ns;
    Owner last_leader; /* the main thread that ended last */
};

Ledger *ledger_new(Writer *writer, Resolver *resolver, uint64_t period_ns, int cpu_limit)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){
        writer,    resolver,         writer_table(writer, &samples_table), (int64_t)period_ns,
        cpu_limit, timespec_ns(tick)};
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_free(ledger);
}

static Owner owner_of(const Thread *thread)
{
    return (Owner){thread->process->id, thread->id};
}

static void write_row(Ledger *ledger, Owner owner, int cpu, uint64_t time, uint32_t stack,
                      uint64_t weight_ns)
{
    const uint64_t row[] = {
        [SAMPLE_TIME] = time,           [SAMPLE_PROCESS] = owner.process,
        [SAMPLE_THREAD] = owner.thread, [SAMPLE_CPU] = (uint64_t)cpu,
        [SAMPLE_STACK] = stack,         [SAMPLE_WEIGHT] = weight_ns,
    };
    table_writer_append(ledger->samples, row);
    ledger->charged_ns += weight_ns;
}

static void write_gap(Ledger *ledger, Owner owner, int cpu, uint64_t time, bool is_kernel,
                      uint64_t weight_ns)
{
    if (!weight_ns)
        return;
    write_row(ledger, owner, cpu, time,
              resolver_label(ledger->resolver, 0, is_kernel ? NAME_KERNEL : NAME_UNSAMPLED),
              weight_ns);
    *(is_kernel ? &ledger->kernel_ns : &ledger->unsampled_ns) += weight_ns;
}

/* Takes up to `most` out of a balance, and returns how much it took. */
static uint64_t draw(uint64_t *balance, uint64_t most)
{
    uint64_t taken = MIN(*balance, most);
    *balance -= taken;
    return taken;
}

static void charge_gap(Ledger *ledger, Thread *thread, int cpu, uint64_t time, bool is_kernel,
                       uint64_t gap_ns)
{
    ProcessAccount *account = &thread->process->account;
    gap_ns -= draw(&ledger->credit_ns, gap_ns);
    gap_ns -= draw(&account->excess_ns, gap_ns);
    account->charged_ns += gap_ns;
    write_gap(ledger, owner_of(thread), cpu, time, is_kernel, gap_ns);
}

/* Returns the new balance. The sampler has a timer for each thread on each processor. */
static int64_t add_unexplained(const Ledger *ledger, Thread *thread, int cpu, int64_t change_ns)
{
    if (!thread->account.unexplained_ns)
        thread->account.unexplained_ns = g_new0(int64_t, ledger->cpu_limit);
    thread->process->account.unexplained_ns += change_ns;
    return thread->account.unexplained_ns[cpu] += change_ns;
}

void ledger_add_run(Ledger *ledger, Thread *thread, Run run)
{
    int64_t period_ns = ledger->period_ns;
    int64_t length_ns = (int64_t)(run.end - run.start);
    int64_t unexplained_ns = add_unexplained(ledger, thread, run.cpu, length_ns);
    /* A sample that is half a period late is not coming. */
    while (unexplained_ns >= period_ns + period_ns / 2) {
        unexplained_ns = add_unexplained(ledger, thread, run.cpu, -period_ns);
        uint64_t due_time = run.end - (uint64_t)MIN(unexplained_ns, length_ns);
        charge_gap(ledger, thread, run.cpu, due_time, run.gaps_are_kernel, (uint64_t)period_ns);
    }
}

void ledger_add_sample(Ledger *ledger, Thread *thread, int cpu, uint64_t time, uint32_t stack,
                       bool is_in_kernel)
{
    ProcessAccount *account = &thread->process->account;
    uint64_t weight_ns = (uint64_t)ledger->period_ns;
    add_unexplained(ledger, thread, cpu, -ledger->period_ns);
    weight_ns -= draw(&account->excess_ns, weight_ns / 4);
    account->charged_ns += weight_ns;
    ledger->kernel_ns += is_in_kernel ? weight_ns : 0;
    write_row(ledger, owner_of(thread), cpu, time, stack, weight_ns);
}

void ledger_use_timers(Ledger *ledger)
{
    ledger->uses_timers = true;
}

void ledger_add_timed_sample(Ledger *ledger, Thread *thread, int cpu, uint64_t time, uint32_t stack,
                             uint64_t weight_ns)
{
    thread->account.timed_ns += weight_ns;
    thread->process->account.charged_ns += weight_ns;
    write_row(ledger, owner_of(thread), cpu, time, stack, weight_ns);
}

void ledger_close_thread(Ledger *ledger, Thread *thread, uint64_t time)
{
    const ThreadAccount *account = &thread->account;
    if (account->clock_ns > account->timed_ns)
        charge_gap(ledger, thread, -1, time, false, account->clock_ns - account->timed_ns);
    int64_t rest_ns = 0;
    for (int cpu = 0; thread->account.unexplained_ns && cpu < ledger->cpu_limit; cpu++)
        rest_ns += thread->account.unexplained_ns[cpu];
    g_clear_pointer(&thread->account.unexplained_ns, g_free);
    thread->process->account.unexplained_ns -= rest_ns;
    if (rest_ns > 0)
        charge_gap(ledger, thread, -1, time, false, (uint64_t)rest_ns);
    else
        ledger->credit_ns += (uint64_t)-rest_ns;
    if (thread->tid == thread->process->pid)
        ledger->last_leader = owner_of(thread);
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
    Owner owner = owner_of(process->threads->pdata[0]);
    owner.thread = process->threads->len == 1 ? owner.thread : 0;
    account->charged_ns += used_ns - known_ns;
    write_gap(ledger, owner, -1, time, false, used_ns - known_ns);
}

void ledger_finish(Ledger *ledger, uint64_t user_ns, uint64_t system_ns, uint64_t unreaped_ns,
                   bool is_one_process, uint64_t time)
{
    uint64_t missing_ns = user_ns + system_ns + unreaped_ns;
    draw(&missing_ns, ledger->charged_ns);
    draw(&system_ns, ledger->uses_timers ? system_ns : ledger->kernel_ns);
    Owner owner = is_one_process ? ledger->last_leader : (Owner){0};
    write_gap(ledger, owner, -1, time, true, draw(&missing_ns, system_ns));
    write_gap(ledger, owner, -1, time, false, missing_ns);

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
