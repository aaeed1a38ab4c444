/* How sources tell the recorder when to drain them. */
#include "record/session.h"

#include <sys/epoll.h>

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
