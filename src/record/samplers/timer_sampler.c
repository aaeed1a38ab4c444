/* The recorder's half of the timer sampler. It takes over where perf has not opened. Otherwise it
 * serves the threads that a language has chosen, and finds the callers of the kernel for perf. */
#include "base/clock.h"
#include "format/notes.h"
#include "record/link/runtime_handler.h"
#include "record/session/machine.h"

#include <sys/utsname.h>

/* With a longer period, a tick that comes soon after a wait would often not count. */
#define EVERY_TICK_NS (100 * NS_PER_US)
#define MOST_SAMPLE_NS (3600 * NS_PER_SECOND)

/* From this version on, the kernel raises a CPU timer's signal only on the way out to the program.
 * Before it, the tick did, so a call that was about to wait failed with EINTR. */
#if defined(__x86_64__)
#define FIRST_SAFE_KERNEL "5.9"
#else
#define FIRST_SAFE_KERNEL "5.16"
#endif

static bool timer_can_interrupt_calls(void)
{
    struct utsname system = {0};
    uname(&system);
    return strverscmp(system.release, FIRST_SAFE_KERNEL) < 0;
}

/* With --no-cpu it sets no timer, but the runtime still follows the threads for other sources. */
static SourceNeed need(const Session *session)
{
    const RecordOptions *options = session->options;
    if (!options->target.command)
        return NEED_NOTHING;
    if (options->sampler == SAMPLER_TIMER)
        return NEED_PRELOAD;
    bool is_used =
        options->sampler == SAMPLER_AUTO && (!session->has_switches || session->lacks_kernel);
    return is_used ? NEED_PRELOAD_IF_ABLE : NEED_CHANNEL;
}

static void *open_sampler(Session *session, ChannelSettings *settings)
{
    const RecordOptions *options = session->options;
    settings->times_user_only = timer_can_interrupt_calls();
    if (need(session) == NEED_CHANNEL)
        return session;
    if (!session->has_switches)
        note_setting(session->writer, "sampler", options->omits_cpu ? "none" : "timer");
    if (options->omits_cpu || (session->lacks_kernel && settings->times_user_only))
        return session;
    session->has_timers = true;
    uint64_t period_ns = NS_PER_SECOND / (uint64_t)options->rate_hz;
    settings->timer_period_ns = period_ns <= machine_tick_ns() ? EVERY_TICK_NS : period_ns;
    settings->times_only_kernel = session->lacks_kernel;
    return session;
}

static void close_sampler(void *session)
{
    ((Session *)session)->has_timers = false;
}

static void take(void *state, RuntimeEvent *event)
{
    Session *session = state;
    TimerRecord record;
    cursor_copy(&event->body, &record, sizeof record);
    Thread *thread = tasks_find(session->tasks, event->tid);
    if (!thread || thread->id != event->thread)
        return;
    StackWriter *stacks = resolver_stack_writer(session->resolver);
    stack_writer_lease(stacks, true);
    uint32_t program_stack =
        event->stack ? event->stack : resolver_label(session->resolver, 0, NAME_UNKNOWN);
    bool is_in_kernel = record.call != IN_PROGRAM;
    uint32_t stack =
        is_in_kernel ? session_label_kernel(session, program_stack, record.call) : program_stack;
    stack_writer_lease(stacks, false);
    /* The program may have written anything here. */
    uint64_t known_ns = MAX(thread->account.clock_ns, thread->account.timed_ns);
    uint64_t clock_ns = record.clock_ns <= known_ns + MOST_SAMPLE_NS ? record.clock_ns : 0;
    ClockSample sample = {SAMPLED_BY_TIMER, record.cpu,
                          event->time,      stack,
                          program_stack,    MIN(record.weight_ns, MOST_SAMPLE_NS),
                          clock_ns};
    if (session->has_switches && !thread->account.is_timed) {
        if (is_in_kernel && event->stack && session->lacks_kernel)
            ledger_add_kernel_sample(session->ledger, thread, sample);
        return;
    }
    if (record.kernel_ns) {
        ClockSample unplaced = sample;
        unplaced.stack = resolver_label(session->resolver, 0, NAME_KERNEL);
        unplaced.weight_ns = MIN(record.kernel_ns, MOST_SAMPLE_NS);
        unplaced.clock_ns -= MIN(clock_ns, sample.weight_ns);
        ledger_add_clock_sample(session->ledger, thread, unplaced);
    }
    ledger_add_clock_sample(session->ledger, thread, sample);
    observers_sampled(&session->observers,
                      &(CpuSample){thread, event->time, program_stack, sample.weight_ns,
                                   SAMPLED_BY_TIMER, MIN(record.ticked_ns, MOST_SAMPLE_NS),
                                   is_in_kernel});
}

const RuntimeHandler timer_sampler_handler = {
    .subject = "CPU time",
    .first_kind = RECORD_TIMER_SAMPLE,
    .last_kind = RECORD_TIMER_SAMPLE,
    .need = need,
    .option = "the timer sampler",
    .open = open_sampler,
    .take = take,
    .close = close_sampler,
};
