/* Lists the threads until each one is followed, or has inherited from one that is. */
#include "record/samplers/perf_attach.h"

#include "base/clock.h"
#include "format/notes.h"
#include "record/session/running.h"
#include "record/session/task_files.h"
#include "util/failure.h"

#include <errno.h>

enum { MAX_PASSES = 16 };

static const char *explain(int follow_error)
{
    if (follow_error == EMFILE || follow_error == ENFILE)
        return "it has more threads than there are descriptors for; raise 'ulimit -n'";
    if (follow_error == EACCES || follow_error == EPERM)
        return "it is another user's, set-uid or not dumpable; record it as root";
    return g_strerror(follow_error);
}

/* Returns whether it has followed any thread. */
static bool follow_process(PerfAttacher *attacher, RunningProcess process, GError **error)
{
    Session *session = attacher->session;
    g_autoptr(GArray) tids = proc_threads(process.pid);
    bool has_read = false;
    bool has_followed = false;
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = id_at(tids, i);
        /* One that has inherited the events is known once the records up to now are read. */
        if (!has_read && !tasks_find(session->tasks, tid)) {
            perf_merger_read_until(attacher->merger, clock_now_ns());
            has_read = true;
        }
        char text[TASK_FILE_BYTES];
        if (tasks_find(session->tasks, tid) ||
            !task_file_read_once(process.pid, tid, "stat", text) ||
            task_stat_number(text, STAT_FLAGS) & TASK_IS_EXITING)
            continue;
        uint64_t time = clock_now_ns();
        int follow_error = perf_events_follow(attacher->events, tid);
        if (follow_error && follow_error != ESRCH) {
            g_hash_table_add(attacher->refused, GINT_TO_POINTER(process.pid));
            g_clear_error(error);
            fail(error, "cannot attach to process %d: %s", process.pid, explain(follow_error));
            note_warning(session->writer, "%s", (*error)->message);
            return has_followed;
        }
        if (!follow_error)
            session_take_in_running(session, process, tid, time);
        has_followed |= !follow_error;
    }
    return has_followed;
}

bool perf_attach(PerfAttacher *attacher, GError **error)
{
    Session *session = attacher->session;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(GHashTable) begun = g_hash_table_new(NULL, NULL);
    bool has_found_more = true;
    for (int pass = 0; has_found_more && pass < MAX_PASSES; pass++) {
        g_autoptr(GArray) processes = running_processes(session);
        has_found_more = false;
        for (guint i = 0; i < processes->len; i++) {
            RunningProcess process = g_array_index(processes, RunningProcess, i);
            void *key = GINT_TO_POINTER(process.pid);
            bool is_done = tasks_find_process(session->tasks, process.pid) &&
                           !g_hash_table_contains(begun, key);
            if (is_done || g_hash_table_contains(attacher->refused, key))
                continue;
            g_hash_table_add(begun, key);
            has_found_more |= follow_process(attacher, process, &refusal);
        }
    }
    if (tasks_seen_count(session->tasks))
        return true;
    return refusal ? fail(error, "%s", refusal->message)
                   : fail(error, "cannot attach to process %d: it has ended", session->root_pid);
}
