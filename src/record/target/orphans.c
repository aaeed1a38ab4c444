/* Applies POSIX's rule for orphaned process groups, leaving the recorder out of the count. */
#include "record/target/orphans.h"

#include "record/session/task_files.h"
#include "stacks/proc_folder.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* As in the kernel, a member that has ended does not count, whether or not it has been reaped. */
static bool has_parent_in_session(pid_t group)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    char text[TASK_FILE_BYTES];
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = proc_own_id((pid_t)strtol(name, NULL, 10));
        if (!pid || getpgid(pid) != group || !task_file_read_once(pid, 0, "stat", text))
            continue;
        if (*task_stat_field(text, STAT_STATE) == 'Z' && task_stat_number(text, STAT_THREADS) <= 1)
            continue;
        pid_t parent = proc_own_id((pid_t)task_stat_number(text, STAT_PARENT));
        if (parent != getpid() && getpgid(parent) != group && getsid(parent) == getsid(0))
            return true;
    }
    return false;
}

/* Until its last thread has stopped, a process has no news for its parent. */
static bool is_stopped_throughout(pid_t pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    char text[TASK_FILE_BYTES];
    for (guint i = 0; i < tids->len; i++)
        if (!task_file_read_once(pid, id_at(tids, i), "stat", text) ||
            *task_stat_field(text, STAT_STATE) != 'T')
            return false;
    return tids->len;
}

/* The recorder never takes the news of an orphan's stop. If that is gone, the earlier parent took it. */
static bool has_stopped_before_adoption(pid_t child, bool is_after_signal)
{
    siginfo_t change = {0};
    waitid(P_PID, (id_t)child, &change, WSTOPPED | WNOHANG | WNOWAIT);
    sigset_t pending;
    sigpending(&pending);
    return change.si_pid ? !is_after_signal && !sigismember(&pending, SIGCHLD)
                         : process_state(child) == 'T';
}

void orphans_look(Orphans *orphans, pid_t program, bool is_after_signal)
{
    if (!program)
        return;
    g_autoptr(GArray) children = proc_children(getpid(), getpid());
    g_autoptr(GHashTable) before = orphans->stopped;
    orphans->stopped = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < children->len; i++) {
        pid_t child = id_at(children, i);
        pid_t group = getpgid(child);
        if (group <= 0 || group == getpgid(0) || group == getpgid(program) ||
            getsid(child) != getsid(0) || !is_stopped_throughout(child))
            continue;
        void *key = GINT_TO_POINTER(child);
        void *is_owed = NULL;
        bool is_new = !before || !g_hash_table_lookup_extended(before, key, NULL, &is_owed);
        bool has_parent = (is_new || is_owed) && has_parent_in_session(group);
        if (!has_parent &&
            (is_new ? has_stopped_before_adoption(child, is_after_signal) : is_owed != NULL)) {
            killpg(group, SIGHUP);
            killpg(group, SIGCONT);
        }
        g_hash_table_insert(orphans->stopped, key, GINT_TO_POINTER(has_parent));
    }
}

void orphans_clear(Orphans *orphans)
{
    g_clear_pointer(&orphans->stopped, g_hash_table_unref);
}
