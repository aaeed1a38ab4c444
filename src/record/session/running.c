/* Walks down from the roots of the target, by the lists of children that each thread has. */
#include "record/session/running.h"

#include "record/session/task_files.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_CGROUP_DEPTH = 32 };

typedef struct Listing {
    GArray *processes;
    GHashTable *pids;
} Listing;

static bool add_members(GArray *pids, const char *folder, int depth)
{
    g_autofree char *path = g_build_filename(folder, "cgroup.procs", NULL);
    g_autofree char *text = NULL;
    if (access(path, R_OK) != 0 || !g_file_get_contents(path, &text, NULL, NULL))
        return false;
    /* A process of another pid namespace is listed as 0. */
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        pid_t pid = (pid_t)strtol(line, NULL, 10);
        if (pid > 0 && pid != getpid())
            g_array_append_val(pids, pid);
    }
    g_autoptr(GDir) entries = depth < MAX_CGROUP_DEPTH ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *inner = g_build_filename(folder, name, NULL);
        if (!g_file_test(inner, G_FILE_TEST_IS_SYMLINK) && g_file_test(inner, G_FILE_TEST_IS_DIR))
            add_members(pids, inner, depth + 1);
    }
    return true;
}

GArray *cgroup_processes(const char *folder)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
    return add_members(pids, folder, 0) ? g_steal_pointer(&pids) : NULL;
}

static void add(Listing *listing, pid_t pid, pid_t parent)
{
    if (pid != getpid() && g_hash_table_add(listing->pids, GINT_TO_POINTER(pid)))
        g_array_append_vals(listing->processes, &(RunningProcess){pid, parent}, 1);
}

static void add_children(Listing *listing, pid_t pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        g_autoptr(GArray) children = proc_children(pid, id_at(tids, i));
        for (guint j = 0; j < children->len; j++)
            add(listing, id_at(children, j), pid);
    }
}

static pid_t parent_of(pid_t pid)
{
    char text[TASK_FILE_BYTES];
    task_file_read_once(pid, 0, "stat", text);
    return proc_own_id((pid_t)task_stat_number(text, STAT_PARENT));
}

static void add_member(Listing *listing, const GArray *members, pid_t pid, int depth)
{
    enum { MAX_GENERATIONS = 256 };
    if (g_hash_table_contains(listing->pids, GINT_TO_POINTER(pid)))
        return;
    pid_t parent = parent_of(pid);
    if (depth < MAX_GENERATIONS && ids_have(members, parent))
        add_member(listing, members, parent, depth + 1);
    add(listing, pid, parent);
}

GArray *running_processes(const Session *session)
{
    const Target *target = &session->options->target;
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    Listing listing = {g_array_new(false, false, sizeof(RunningProcess)), pids};
    g_autoptr(GList) known = tasks_processes(session->tasks);
    for (GList *link = known; link; link = link->next)
        add(&listing, ((Process *)link->data)->pid, 0);
    g_autoptr(GArray) members = target->cgroup ? cgroup_processes(target->cgroup) : NULL;
    for (guint i = 0; members && i < members->len; i++)
        add_member(&listing, members, id_at(members, i), 0);
    for (guint i = 0; session->attached && i < session->attached->len; i++)
        if (!tasks_has_seen(session->tasks, id_at(session->attached, i)))
            add_member(&listing, session->attached, id_at(session->attached, i), 0);
    /* Orphans come to the recorder. */
    g_autoptr(GArray) children = target->command ? proc_children(getpid(), getpid()) : NULL;
    for (guint i = 0; children && i < children->len; i++)
        if (!ids_have(session->own_children, id_at(children, i)) &&
            session_follows(session, id_at(children, i)))
            add(&listing, id_at(children, i), 0);
    for (guint i = 0; !target->cgroup && !target->omits_children && i < listing.processes->len; i++)
        add_children(&listing, g_array_index(listing.processes, RunningProcess, i).pid);
    return listing.processes;
}

static uint64_t cgroup_cpu_ns(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "cpu.stat", NULL);
    g_autofree char *text = NULL;
    g_autofree char *own = proc_read(getpid(), 0, "cgroup", NULL);
    g_autofree char *name = g_path_get_basename(folder);
    /* It would count the recorder too. */
    if ((own && strstr(own, name)) || !g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    return task_text_value(text, "usage_usec ") * NS_PER_US;
}

uint64_t running_cpu_ns(const Session *session)
{
    const Target *target = &session->options->target;
    if (target->cgroup || target->omits_children)
        return target->cgroup ? cgroup_cpu_ns(target->cgroup) : 0;
    g_autoptr(GArray) processes = running_processes(session);
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t sum_ns = 0;
    /* Parents come first, so one that is reaped meanwhile is left out and not counted twice. */
    for (guint i = 0; i < processes->len; i++) {
        pid_t pid = g_array_index(processes, RunningProcess, i).pid;
        char stat[TASK_FILE_BYTES];
        clockid_t clock;
        if (task_file_read_once(pid, 0, "stat", stat) && clock_getcpuclockid(pid, &clock) == 0)
            sum_ns +=
                clock_read_ns(clock) + tick_ns * (task_stat_number(stat, STAT_CHILD_USER_TICKS) +
                                                  task_stat_number(stat, STAT_CHILD_SYSTEM_TICKS));
    }
    return sum_ns;
}

Thread *session_take_in_running(Session *session, RunningProcess process, pid_t tid, uint64_t time)
{
    session->is_attaching = true;
    Thread *thread = tasks_add_running(session->tasks, process.pid, tid, process.parent, time);
    session->is_attaching = false;
    char text[TASK_FILE_BYTES];
    if (!session->has_switches && task_file_read_once(process.pid, tid, "schedstat", text))
        thread->account.timed_ns = thread->account.clock_ns = scheduler_times_of(text).run_ns;
    if (thread->process->threads->len > 1)
        return thread;
    tasks_note_command(session->tasks, thread->process, time);
    /* The ledger compares its rows with this clock, which has been running since the fork. */
    clockid_t clock;
    if (clock_getcpuclockid(process.pid, &clock) == 0)
        thread->process->account.charged_ns = clock_read_ns(clock);
    return thread;
}
