/* The recorder's half of the timer sampler. It takes over where perf has not opened, and otherwise
 * serves the threads that a language has chosen. */
#include "base/clock.h"
#include "format/notes.h"
#include "record/link/runtime_handler.h"

#include <sys/utsname.h>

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

static uint64_t period_ns_of(const Session *session)
{
    return NS_PER_SECOND / (uint64_t)session->options->rate_hz;
}

/* With --no-cpu it sets no timer, but the runtime still follows the threads for other sources. */
static SourceNeed need(const Session *session)
{
    if (!session->options->target.command)
        return NEED_NOTHING;
    return session->sampler == SAMPLER_PERF ? NEED_CHANNEL : NEED_PRELOAD;
}

static void *open_sampler(Session *session, ChannelSettings *settings)
{
    settings->times_user_only = timer_can_interrupt_calls();
    if (session->sampler == SAMPLER_PERF)
        return session;
    session->sampler = SAMPLER_TIMER;
    ledger_use_timers(session->ledger);
    if (!session->options->omits_cpu)
        settings->timer_period_ns = period_ns_of(session);
    note_setting(session->writer, "sampler", session->options->omits_cpu ? "none" : "timer");
    return session;
}

static void take(void *state, RuntimeEvent *event)
{
    Session *session = state;
    TimerRecord record;
    cursor_copy(&event->body, &record, sizeof record);
    Thread *thread = tasks_find(session->tasks, event->tid);
    if (!thread)
        return;
    uint32_t stack =
        event->stack ? event->stack : resolver_label(session->resolver, 0, NAME_UNKNOWN);
    uint64_t weight_ns = MIN(record.weight_ns, MOST_SAMPLE_NS);
    if (record.kernel_ns)
        ledger_add_timed_sample(session->ledger, thread, record.cpu, event->time,
                                resolver_label(session->resolver, 0, NAME_KERNEL),
                                MIN(record.kernel_ns, MOST_SAMPLE_NS));
    ledger_add_timed_sample(session->ledger, thread, record.cpu, event->time, stack, weight_ns);
    observers_sampled(&session->observers, &(CpuSample){thread, event->time, stack, weight_ns});
}

const RuntimeHandler timer_sampler_handler = {
    .subject = "CPU time",
    .first_kind = RECORD_TIMER_SAMPLE,
    .last_kind = RECORD_TIMER_SAMPLE,
    .need = need,
    .option = "the timer sampler",
    .open = open_sampler,
    .take = take,
};
