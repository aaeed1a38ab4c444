/* Asks each handler in the list. */
#include "record/link/handler_options.h"

#include "record/session/machine.h"

GPtrArray *handler_flags(void)
{
    GPtrArray *flags = g_ptr_array_new();
    for (const RuntimeHandler *const *handler = all_runtime_handlers; *handler; handler++)
        for (size_t i = 0; i < MAX_HANDLER_FLAGS && (*handler)->flags[i].name; i++)
            g_ptr_array_add(flags, (void *)&(*handler)->flags[i]);
    return flags;
}

int default_rate_hz(char *const *command)
{
    int rate_hz = DEFAULT_RATE_HZ;
    for (const RuntimeHandler *const *handler = all_runtime_handlers; *handler; handler++)
        if ((*handler)->limit_rate_hz)
            rate_hz = (*handler)->limit_rate_hz(command, rate_hz);
    return rate_hz;
}

int rate_for_timed_threads(int rate_hz)
{
    /* One less, so that samples do not keep step with the tick. */
    return MIN(rate_hz, (int)(NS_PER_SECOND / machine_tick_ns()) - 1);
}

SourceNeed handler_need(const RuntimeHandler *handler, const Session *session)
{
    for (size_t i = 0; i < MAX_HANDLER_FLAGS && handler->flags[i].name; i++)
        if (session_has_flag(session, handler->flags[i].name))
            return NEED_PRELOAD;
    return handler->need ? handler->need(session) : NEED_NOTHING;
}

SourceNeed need_of_any_program(const Session *session)
{
    const RecordOptions *options = session->options;
    if (!options->target.command)
        return NEED_NOTHING;
    return options->sampler == SAMPLER_AUTO || options->sampler == SAMPLER_TIMER
               ? NEED_PRELOAD_IF_ABLE
               : NEED_CHANNEL;
}
