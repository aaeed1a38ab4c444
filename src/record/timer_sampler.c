/* Turns the runtime's timer records into rows of CPU time. */
#include "record/timer_sampler.h"

#include "base/clock.h"
#include "format/notes.h"
#include "record/openmp_tracer.h"

static uint64_t period_ns_of(const Session *session)
{
    return NS_PER_SECOND / (uint64_t)session->options->rate_hz;
}

/* With --no-cpu it sets no timer, but the runtime still follows the threads for other sources. */
static bool is_wanted(const Session *session)
{
    return session->sampler != SAMPLER_PERF;
}

static void *open_sampler(Session *session, ChannelSettings *settings)
{
    session->sampler = SAMPLER_TIMER;
    ledger_use_timers(session->ledger);
    if (!session->options->omits_cpu)
        settings->timer_period_ns = period_ns_of(session);
    note_setting(session->writer, "sampler", session->options->omits_cpu ? "none" : "timer");
    return session;
}

void timer_sampler_take(Session *session, RuntimeEvent *event)
{
    TimerRecord record;
    cursor_copy(&event->body, &record, sizeof record);
    Thread *thread = tasks_find(session->tasks, event->tid);
    if (!thread)
        return;
    uint32_t stack =
        event->stack ? event->stack : resolver_label(session->resolver, 0, NAME_UNKNOWN);
    uint64_t weight_ns = record.periods * period_ns_of(session);
    ledger_add_timed_sample(session->ledger, thread, record.cpu, event->time, stack, weight_ns);
    if (session->openmp)
        openmp_take_sample(session->openmp, thread->id, event->time, stack, weight_ns);
}

static void take(void *state, RuntimeEvent *event)
{
    timer_sampler_take(state, event);
}

static void close_sampler(void *state)
{
    (void)state;
}

const RuntimeHandler timer_sampler_handler = {
    "CPU time", RECORD_TIMER_SAMPLE, RECORD_TIMER_SAMPLE,           is_wanted, open_sampler,
    take,       close_sampler,       .option = "the timer sampler",
};
