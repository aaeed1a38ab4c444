/* What sources ask of the recorder. */
#include "record/session/session.h"

#include "tables/control.h"
#include "util/failure.h"

#include <sys/epoll.h>
#include <sys/syscall.h>

enum { MAX_TOGGLE_TIMES = 1024, RESTS_PER_CALM = 16 };

bool session_has_flag(const Session *session, const char *name)
{
    return g_strv_contains(session->options->flags, name);
}

uint32_t session_label_kernel(const Session *session, uint32_t stack, int call)
{
    static const char *const names[] = {
#include "system_call_names.inc"
    };
    stack = resolver_label(session->resolver, stack, NAME_KERNEL);
    bool has_name = call >= 0 && (size_t)call < G_N_ELEMENTS(names) && names[call];
    return has_name ? resolver_label(session->resolver, stack, names[call]) : stack;
}

void session_toggle_pause(Session *session, uint64_t time)
{
    ledger_settle(session->ledger, time, true);
    session->is_paused = !session->is_paused;
    session->was_paused = true;
    if (!session->toggle_times)
        session->toggle_times = g_array_new(false, false, sizeof time);
    if (session->toggle_times->len == MAX_TOGGLE_TIMES)
        g_array_remove_range(session->toggle_times, 0, MAX_TOGGLE_TIMES / 2);
    g_array_append_val(session->toggle_times, time);
    writer_pause(session->writer, session->is_paused);
    writer_add_row(session->writer,
                   &pauses_table, [PAUSE_TIME] = time, [PAUSE_PAUSED] = session->is_paused);
}

bool session_clip_to_recorded(const Session *session, uint64_t *start, uint64_t *length_ns)
{
    const GArray *times = session->toggle_times;
    if (!times || *start >= g_array_index(times, uint64_t, times->len - 1))
        return !session->is_paused;
    uint64_t end = *start + *length_ns;
    uint64_t first = end;
    bool is_on = !session->is_paused;
    *length_ns = 0;
    for (guint i = times->len + 1; i-- > 0 && end > *start; is_on = !is_on) {
        uint64_t from = MAX(*start, i ? g_array_index(times, uint64_t, i - 1) : 0);
        if (is_on && from < end) {
            *length_ns += end - from;
            first = from;
        }
        end = MIN(end, from);
    }
    *start = first;
    return *length_ns;
}

bool session_may_preload(const Session *session, const char *option, GError **error)
{
    return !target_is_running(&session->options->target) ||
           fail_as(error, FAILURE_MISUSE,
                   "%s cannot be used with %s, as it needs a library that is loaded when a program "
                   "starts; start the program with 'kymo record'",
                   option, session->options->target.cgroup ? "--cgroup" : "-p");
}

void session_watch(Session *session, int fd)
{
    /* Edge-triggered, since a perf event whose tasks are all gone reports a hang-up for ever. */
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.fd = fd};
    epoll_ctl(session->poll_fd, EPOLL_CTL_ADD, fd, &event);
}

void session_drain_within(Session *session, uint64_t delay_ns)
{
    session->drain_delay_ns = MIN(session->drain_delay_ns, delay_ns);
}

void session_stay_alert(Session *session, uint64_t end)
{
    session->alert_end = MAX(session->alert_end, end);
}

uint64_t session_rest_ns(const Session *session, uint64_t time)
{
    uint64_t calm_ns = time - MIN(time, session->alert_end);
    return CLAMP(calm_ns / RESTS_PER_CALM, ALERT_DRAIN_DELAY_NS, IDLE_DRAIN_DELAY_NS);
}
