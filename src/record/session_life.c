/* The resolver, the ledger and the tasks of a session. */
#include "record/session_life.h"

#include "base/clock.h"
#include "record/cpu/sampling_period.h"
#include "record/session/machine.h"
#include "util/failure.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

bool session_open(Session *session, Writer *writer, GError **error)
{
    const RecordOptions *options = session->options;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)clock_now_ns());
    if (!options->omits_cpu && !session->period_ns)
        session->period_ns =
            sampling_period_near(NS_PER_SECOND / (uint64_t)options->rate_hz, random);
    session->writer = writer;
    session->resolver = resolver_new(writer);
    session->ledger = ledger_new(writer, session->resolver, session->period_ns,
                                 session->cpu_limit ? session->cpu_limit : machine_cpu_limit());
    session->tasks = tasks_new(writer, session->resolver, true);
    ledger_observe(session->ledger, session->tasks);
    session->environment = g_get_environ();
    session->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    return session->poll_fd >= 0 || fail(error, "cannot wait for events: %s", g_strerror(errno));
}

void session_close(Session *session)
{
    if (session->poll_fd >= 0)
        close(session->poll_fd);
    g_strfreev(session->environment);
    g_clear_pointer(&session->toggle_times, g_array_unref);
    g_clear_pointer(&session->own_children, g_array_unref);
    tasks_free(session->tasks);
    ledger_free(session->ledger);
    resolver_free(session->resolver);
}
