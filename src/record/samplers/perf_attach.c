/* Lists a process's threads until each one is followed, or has inherited from one that is. */
#include "record/samplers/perf_attach.h"

#include "base/clock.h"
#include "util/failure.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_PASSES = 16 };

static bool fail_to_follow(pid_t pid, int follow_error, GError **error)
{
    if (follow_error == EMFILE || follow_error == ENFILE)
        return fail(error,
                    "cannot attach to process %d: it has more threads than there are "
                    "descriptors for; raise 'ulimit -n'",
                    pid);
    if (follow_error == EACCES || follow_error == EPERM)
        return fail(error,
                    "cannot attach to process %d: it is set-uid or not dumpable; "
                    "record it as root",
                    pid);
    return fail(error, "cannot attach to process %d: %s", pid,
                follow_error == ESRCH ? "it has ended" : g_strerror(follow_error));
}

/* Returns the threads of which nothing is known yet. */
static GArray *list_strangers(Session *session, void (*drain)(void *state, uint64_t time),
                              void *state)
{
    GArray *tids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", session->root_pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_array_append_vals(tids, &(pid_t){(pid_t)strtol(name, NULL, 10)}, 1);
    drain(state, clock_now_ns());
    for (guint i = tids->len; i-- > 0;)
        if (tasks_find(session->tasks, g_array_index(tids, pid_t, i)))
            g_array_remove_index(tids, i);
    return tids;
}

static void take_in(Session *session, pid_t tid, uint64_t time)
{
    bool is_first = !tasks_has_seen(session->tasks, session->root_pid);
    session->is_attaching = true;
    Process *process = tasks_get(session->tasks, session->root_pid, tid, time)->process;
    session->is_attaching = false;
    if (!is_first)
        return;
    tasks_note_command(session->tasks, process, time);
    /* The ledger compares its rows with this clock, which has been running since the fork. */
    clockid_t clock;
    if (clock_getcpuclockid(process->pid, &clock) == 0)
        process->account.charged_ns = clock_read_ns(clock);
}

bool perf_attach(Session *session, PerfEvents *events, void (*drain)(void *state, uint64_t time),
                 void *state, GError **error)
{
    bool has_found_more = true;
    for (int pass = 0; has_found_more && pass < MAX_PASSES; pass++) {
        g_autoptr(GArray) tids = list_strangers(session, drain, state);
        has_found_more = false;
        for (guint i = 0; i < tids->len; i++) {
            pid_t tid = g_array_index(tids, pid_t, i);
            uint64_t time = clock_now_ns();
            int follow_error = perf_events_follow(events, tid);
            if (follow_error == ESRCH)
                continue;
            if (follow_error)
                return fail_to_follow(session->root_pid, follow_error, error);
            take_in(session, tid, time);
            has_found_more = true;
        }
    }
    return tasks_has_seen(session->tasks, session->root_pid) ||
           fail_to_follow(session->root_pid, ESRCH, error);
}
