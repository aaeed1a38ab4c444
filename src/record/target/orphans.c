/* Applies POSIX's rule for orphaned process groups, leaving the recorder out of the count. */
#include "record/target/orphans.h"

#include "record/session/task_files.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_file(pid_t pid, pid_t tid, const char *name, char text[TASK_FILE_BYTES])
{
    TaskFile file = {0};
    bool is_read = task_file_read(&file, pid, tid, name, text);
    task_file_close(&file);
    return is_read;
}

static bool has_parent_in_session(pid_t group)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    char text[TASK_FILE_BYTES];
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (!pid || getpgid(pid) != group || !read_file(pid, 0, "stat", text))
            continue;
        pid_t parent = (pid_t)task_stat_number(text, STAT_PARENT);
        if (parent != getpid() && getpgid(parent) != group && getsid(parent) == getsid(0))
            return true;
    }
    return false;
}

static void hang_up_if_orphaned(pid_t child)
{
    sigset_t pending;
    sigpending(&pending);
    pid_t group = getpgid(child);
    if (group <= 0 || getsid(child) != getsid(0) || sigismember(&pending, SIGCHLD) ||
        has_parent_in_session(group))
        return;
    killpg(group, SIGHUP);
    killpg(group, SIGCONT);
}

void orphans_look(Orphans *orphans, pid_t program, bool is_after_signal)
{
    char children[TASK_FILE_BYTES];
    char text[TASK_FILE_BYTES];
    if (!program || !read_file(getpid(), getpid(), "children", children))
        return;
    g_autoptr(GHashTable) before = orphans->judged;
    orphans->judged = g_hash_table_new(NULL, NULL);
    char *at = children;
    for (pid_t child; (child = (pid_t)strtol(at, &at, 10));) {
        if (getpgid(child) == getpgid(0) || getpgid(child) == getpgid(program) ||
            !read_file(child, 0, "stat", text) || *task_stat_field(text, STAT_STATE) != 'T')
            continue;
        g_hash_table_add(orphans->judged, GINT_TO_POINTER(child));
        if (!is_after_signal && !(before && g_hash_table_contains(before, GINT_TO_POINTER(child))))
            hang_up_if_orphaned(child);
    }
}

void orphans_clear(Orphans *orphans)
{
    g_clear_pointer(&orphans->judged, g_hash_table_unref);
}
