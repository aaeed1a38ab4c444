/* Without perf, finds in /proc the processes and threads that the runtime does not tell of, and
 * follows their execs and ends. */
#include "record/session/running.h"
#include "record/session/task_files.h"
#include "util/failure.h"

#include <unistd.h>

/* Time for the runtime to announce a task that it has entered. */
#define GRACE_NS (5 * NS_PER_MS)
#define SHORTEST_REST_NS (4 * NS_PER_MS)
#define LONGEST_REST_NS (250 * NS_PER_MS)
#define EAGER_NS (100 * NS_PER_MS)
#define START_TIME_SLACK_NS (30 * NS_PER_MS)

enum { REST_FACTOR = 200, EAGER_REST_FACTOR = 25 };

/* A task that /proc shows and Tasks lacks, or an exec or an end that Tasks has not heard of. */
typedef struct Stranger {
    uint64_t first_time;
    uint64_t last_time;
    bool has_ended; /* by the runtime's word, although it lingers */
} Stranger;

typedef struct TaskFinder {
    Session *session;
    GHashTable *strangers; /* by tid */
    uint64_t newest_pid;   /* on the machine */
    uint64_t start_time;
    uint64_t drain_time;
    uint64_t search_time; /* of the last search for new tasks */
    uint64_t eager_until;
    uint64_t cost_ns; /* of a search */
    bool has_outsiders;
    bool is_waiting; /* for the grace of some stranger to pass */
    bool is_first;
} TaskFinder;

static Stranger *stranger_of(TaskFinder *finder, pid_t tid, uint64_t time)
{
    Stranger *stranger = g_hash_table_lookup(finder->strangers, GINT_TO_POINTER(tid));
    if (!stranger) {
        stranger = g_memdup2(&(Stranger){time}, sizeof *stranger);
        g_hash_table_insert(finder->strangers, GINT_TO_POINTER(tid), stranger);
    }
    stranger->last_time = time;
    return stranger;
}

/* `may_be_announced` is whether the runtime may yet tell of it. */
static bool is_due(TaskFinder *finder, pid_t tid, bool may_be_announced, uint64_t time)
{
    const Stranger *stranger = stranger_of(finder, tid, time);
    if (stranger->has_ended)
        return false;
    if (may_be_announced && !finder->session->is_ending && time < stranger->first_time + GRACE_NS) {
        finder->is_waiting = true;
        return false;
    }
    return g_hash_table_remove(finder->strangers, GINT_TO_POINTER(tid));
}

/* Whether it has joined the target since its start, as a process can join a cgroup. */
static bool was_running_before(const TaskFinder *finder, const char *stat, uint64_t time)
{
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t age_ns =
        clock_read_ns(CLOCK_BOOTTIME) - task_stat_number(stat, STAT_START_TICKS) * tick_ns;
    return target_is_running(&finder->session->options->target) &&
           (finder->is_first || age_ns > time - finder->search_time + START_TIME_SLACK_NS);
}

static void take_in(TaskFinder *finder, RunningProcess running, pid_t tid, uint64_t time)
{
    Session *session = finder->session;
    char stat[TASK_FILE_BYTES];
    if (!task_file_read_once(running.pid, tid, "stat", stat))
        return;
    uint64_t flags = task_stat_number(stat, STAT_FLAGS);
    if (flags & TASK_IS_EXITING && (tid != running.pid || process_has_ended(tid)))
        return;
    Thread *thread =
        was_running_before(finder, stat, time)
            ? session_take_in_running(session, running, tid, time)
            : tasks_add_running(session->tasks, running.pid, tid, running.parent, time);
    thread->account.is_found = true;
    thread->account.is_kernel_worker = flags & (TASK_IS_IO_WORKER | TASK_IS_KERNEL_WORKER);
    if (tid != running.pid)
        return;
    /* More are likely to follow. */
    finder->eager_until = time + EAGER_NS;
    thread->process->account.stack_start = task_stat_stack_start(stat);
    if (thread->process->account.stack_start)
        tasks_note_command(session->tasks, thread->process, time);
}

static void end_process(TaskFinder *finder, Process *process, uint64_t time)
{
    GPtrArray *threads = process->threads;
    for (guint i = threads->len; i-- > 0;)
        tasks_exit(finder->session->tasks, threads->pdata[i], time);
}

/* The runtime may have announced it just before its end, in records that are still unread. */
static void follow_end(TaskFinder *finder, Process *process, uint64_t time)
{
    uint64_t end_time = stranger_of(finder, process->pid, time)->first_time;
    if (is_due(finder, process->pid, true, time))
        end_process(finder, process, MAX(end_time, time - MAX_BACKDATING_NS));
}

static char *name_in(const char *stat)
{
    const char *start = strchr(stat, '(');
    const char *end = strrchr(stat, ')');
    return start && end > start ? g_strndup(start + 1, (size_t)(end - start - 1)) : g_strdup("");
}

static void follow_exec(TaskFinder *finder, Process *process, const char *stat, uint64_t time)
{
    Session *session = finder->session;
    const Thread *leader = tasks_find(session->tasks, process->pid);
    uint64_t start = task_stat_stack_start(stat);
    uint64_t *known = &process->account.stack_start;
    g_autofree char *name = name_in(stat);
    /* A set-uid program shows only its name. */
    bool has_changed = start ? *known && start != *known
                             : *known && leader && !g_str_equal(name, leader->name) &&
                                   task_stat_number(stat, STAT_VIRTUAL_BYTES);
    /* It was found in the middle of an exec, which is now over. */
    if (start && !*known) {
        *known = start;
        tasks_note_command(session->tasks, process, time);
        resolver_refresh_live(session->resolver, process->space, 0);
    }
    if (!has_changed || !is_due(finder, -process->pid, process_is_entered(process), time))
        return;
    *known = start;
    tasks_exec(session->tasks, process->pid, name, time)->account.is_found = true;
    resolver_refresh_live(session->resolver, process->space, 0);
}

static void follow_names(TaskFinder *finder, const Process *process, uint64_t time)
{
    for (guint i = 0; i < process->threads->len; i++) {
        Thread *thread = process->threads->pdata[i];
        char stat[TASK_FILE_BYTES];
        if (!thread->account.is_found ||
            !task_file_read_once(process->pid, thread->tid, "stat", stat))
            continue;
        g_autofree char *name = name_in(stat);
        bool is_readable = task_stat_stack_start(stat) == process->account.stack_start;
        if (is_readable && !g_str_equal(name, thread->name))
            tasks_rename(finder->session->tasks, thread, name, time);
    }
}

static void follow_threads(TaskFinder *finder, Process *process, uint64_t time)
{
    Tasks *tasks = finder->session->tasks;
    g_autoptr(GArray) tids = proc_threads(process->pid);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = id_at(tids, i);
        g_hash_table_add(listed, GINT_TO_POINTER(tid));
        if (!tasks_find(tasks, tid) && is_due(finder, tid, process_is_entered(process), time))
            take_in(finder, (RunningProcess){process->pid}, tid, time);
    }
    for (guint i = process->threads->len; i-- > 0;) {
        Thread *thread = process->threads->pdata[i];
        /* A listing can miss threads while others end. */
        if (thread->account.is_found && thread->tid != process->pid &&
            !g_hash_table_contains(listed, GINT_TO_POINTER(thread->tid)) &&
            !task_file_read_once(process->pid, thread->tid, "comm", (char[TASK_FILE_BYTES]){0}) &&
            is_due(finder, thread->tid, process_is_entered(process), time))
            tasks_exit(tasks, thread, time);
    }
}

static void follow_process(TaskFinder *finder, Process *process, bool lists_threads, uint64_t time)
{
    char stat[TASK_FILE_BYTES];
    bool is_read = task_file_read_once(process->pid, 0, "stat", stat);
    if ((!is_read || *task_stat_field(stat, STAT_STATE) == 'Z') &&
        process_has_ended(process->pid)) {
        if (!process_is_entered(process))
            follow_end(finder, process, time);
        return;
    }
    follow_exec(finder, process, stat, time);
    finder->has_outsiders |= !process_is_entered(process);
    if (task_stat_number(stat, STAT_THREADS) != process->threads->len ||
        (lists_threads && process->threads->len > 1))
        follow_threads(finder, process, time);
}

static void find_processes(TaskFinder *finder, uint64_t time)
{
    Session *session = finder->session;
    g_autoptr(GArray) processes = running_processes(session);
    for (guint i = 0; i < processes->len; i++) {
        RunningProcess running = g_array_index(processes, RunningProcess, i);
        const Process *parent = tasks_find_process(session->tasks, running.parent);
        bool may_be_announced = parent ? process_is_entered(parent) : session->has_timers;
        if (!tasks_find_process(session->tasks, running.pid) &&
            is_due(finder, running.pid, may_be_announced, time))
            take_in(finder, running, running.pid, time);
    }
}

/* The last field of loadavg is the newest id. Until it changes, no task has started. */
static bool has_any_task_started(TaskFinder *finder)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/loadavg", &text, NULL, NULL);
    const char *field = text ? strrchr(text, ' ') : NULL;
    uint64_t last_pid = finder->newest_pid;
    finder->newest_pid = field ? g_ascii_strtoull(field, NULL, 10) : last_pid + 1;
    return finder->newest_pid != last_pid;
}

static gboolean is_gone(void *tid, void *stranger, void *time)
{
    (void)tid;
    return ((Stranger *)stranger)->last_time < *(uint64_t *)time;
}

static void look(TaskFinder *finder, bool is_forced, uint64_t time)
{
    bool is_overdue = time >= finder->search_time + LONGEST_REST_NS;
    bool searches = has_any_task_started(finder) || is_overdue || is_forced;
    finder->has_outsiders = finder->is_waiting = false;
    if (searches)
        find_processes(finder, time);
    g_autoptr(GList) processes = tasks_processes(finder->session->tasks);
    for (GList *link = processes; link; link = link->next) {
        if (is_overdue)
            follow_names(finder, link->data, time);
        if (searches || !process_is_entered(link->data))
            follow_process(finder, link->data, searches, time);
    }
    if (!searches)
        return;
    g_hash_table_foreach_remove(finder->strangers, is_gone, &time);
    finder->search_time = time;
}

static uint64_t rest_ns(const TaskFinder *finder, uint64_t time)
{
    if (finder->is_waiting || time < finder->eager_until)
        return MAX(SHORTEST_REST_NS, finder->cost_ns * EAGER_REST_FACTOR);
    uint64_t usual_ns =
        finder->has_outsiders || !finder->session->has_timers
            ? 2 * SHORTEST_REST_NS
            : CLAMP(time - finder->start_time, 4 * SHORTEST_REST_NS, LONGEST_REST_NS);
    return MAX(usual_ns, finder->cost_ns * REST_FACTOR);
}

static void drain(void *state, uint64_t time)
{
    TaskFinder *finder = state;
    Session *session = finder->session;
    if (session->has_task_news)
        finder->eager_until = time + EAGER_NS;
    session->has_task_news = false;
    if (time >= finder->drain_time + rest_ns(finder, time)) {
        uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        uint64_t search_time = finder->search_time;
        look(finder, finder->is_waiting || time < finder->eager_until, time);
        /* Taking in a program costs much more than a search does, but only once. */
        uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        bool is_typical = finder->search_time != search_time || cost_ns < finder->cost_ns;
        finder->cost_ns =
            is_typical ? MIN(cost_ns, 2 * finder->cost_ns + 50 * NS_PER_US) : finder->cost_ns;
        finder->drain_time = time;
    }
    /* Nothing else tells when such a process starts another. */
    if (finder->has_outsiders || !session->has_timers)
        session_stay_alert(session, time);
    if (finder->is_waiting || time < finder->eager_until)
        session_drain_within(session, SHORTEST_REST_NS);
}

static void settle(void *state, uint64_t time)
{
    if (((TaskFinder *)state)->session->is_ending)
        look(state, true, time);
}

static void reaping(void *state, pid_t pid, const struct rusage *usage)
{
    (void)usage;
    TaskFinder *finder = state;
    Thread *leader = tasks_find(finder->session->tasks, pid);
    char text[TASK_FILE_BYTES];
    if (!leader || process_is_entered(leader->process))
        return;
    if (task_file_read_once(pid, pid, "schedstat", text))
        leader->account.clock_ns = MAX(leader->account.clock_ns, scheduler_times_of(text).run_ns);
    end_process(finder, leader->process, clock_now_ns());
}

static void thread_ending(void *state, Thread *thread, uint64_t time)
{
    TaskFinder *finder = state;
    if (!thread->account.is_found && thread->tid != thread->process->pid)
        stranger_of(finder, thread->tid, MIN(time, finder->search_time))->has_ended = true;
}

static bool start(void *state, GError **error)
{
    TaskFinder *finder = state;
    Session *session = finder->session;
    finder->start_time = finder->drain_time = clock_now_ns();
    if (session->has_timers)
        return true;
    finder->is_first = true;
    look(finder, true, finder->start_time);
    finder->is_first = false;
    return session->options->target.command || tasks_seen_count(session->tasks) ||
           fail(error, "cannot attach to process %d: it has ended", session->root_pid);
}

static bool is_wanted(const Session *session)
{
    return !session->has_switches;
}

static void *open_finder(Session *session, GError **error)
{
    (void)error;
    TaskFinder *finder = g_new(TaskFinder, 1);
    *finder = (TaskFinder){session, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .search_time = clock_now_ns()};
    tasks_observe(session->tasks,
                  (TaskObserver){.thread_ending = thread_ending, .context = finder});
    return finder;
}

static void close_finder(void *state)
{
    TaskFinder *finder = state;
    tasks_stop_observing(finder->session->tasks, finder);
    g_hash_table_unref(finder->strangers);
    g_free(finder);
}

const Source task_finder_source = {
    .is_wanted = is_wanted,
    .open = open_finder,
    .start = start,
    .drain = drain,
    .settle = settle,
    .reaping = reaping,
    .close = close_finder,
};
