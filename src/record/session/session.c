/* What sources ask of the recorder. */
#include "record/session/session.h"

#include "tables/control.h"
#include "util/failure.h"

#include <sys/epoll.h>

bool session_has_flag(const Session *session, const char *name)
{
    return g_strv_contains(session->options->flags, name);
}

void session_toggle_pause(Session *session, uint64_t time)
{
    ledger_settle(session->ledger);
    session->is_paused = !session->is_paused;
    session->was_paused = true;
    writer_pause(session->writer, session->is_paused);
    writer_add_row(session->writer,
                   &pauses_table, [PAUSE_TIME] = time, [PAUSE_PAUSED] = session->is_paused);
}

bool session_may_preload(const Session *session, const char *option, GError **error)
{
    return !session->options->target.running_pid ||
           fail_as(error, FAILURE_MISUSE,
                   "%s cannot be used with -p, as it needs a library that is loaded when a program "
                   "starts; start the program with 'kymo record'",
                   option);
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
