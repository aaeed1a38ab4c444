/* Tracks the life of processes and threads, and writes it to the recording. */
#include "stacks/tasks.h"

#include "base/clock.h"
#include "format/notes.h"
#include "stacks/live_task.h"
#include "tables/run.h"
#include "tables/wakeups.h"
#include "util/secrets/command_line.h"

#define FIRST_TITLE_REST_NS (50 * NS_PER_MS)
#define LAST_TITLE_REST_NS (4 * NS_PER_SECOND)

struct Tasks {
    Writer *writer;
    Resolver *resolver;
    bool is_live;
    GHashTable *processes;     /* by pid */
    GHashTable *threads;       /* by tid */
    GHashTable *ended_threads; /* these two keep the tasks that are not live */
    GPtrArray *ended_processes;
    GHashTable *seen_pids;
    GArray *observers;
    uint32_t last_process_id;
    uint32_t last_thread_id;
};

static void free_thread(void *pointer)
{
    Thread *thread = pointer;
    thread_stacks_free(thread->stacks);
    g_free(thread->long_name);
    g_free(thread);
}

static void free_process(void *pointer, void *tasks)
{
    Process *process = pointer;
    resolver_close_space(((Tasks *)tasks)->resolver, process->space, process->name);
    for (guint i = 0; i < process->threads->len; i++)
        free_thread(process->threads->pdata[i]);
    g_ptr_array_unref(process->threads);
    g_free(process->command);
    g_free(process);
}

Tasks *tasks_new(Writer *writer, Resolver *resolver, bool is_live)
{
    Tasks *tasks = g_new(Tasks, 1);
    *tasks = (Tasks){writer,
                     resolver,
                     is_live,
                     .processes = g_hash_table_new(NULL, NULL),
                     .threads = g_hash_table_new(NULL, NULL),
                     .ended_threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                     .ended_processes = g_ptr_array_new(),
                     .seen_pids = g_hash_table_new(NULL, NULL)};
    tasks->observers = g_array_new(false, false, sizeof(TaskObserver));
    writer_table(writer, &process_events_table);
    writer_table(writer, &thread_events_table);
    return tasks;
}

void tasks_free(Tasks *tasks)
{
    g_autoptr(GList) processes = tasks_processes(tasks);
    g_list_foreach(processes, free_process, tasks);
    g_ptr_array_foreach(tasks->ended_processes, free_process, tasks);
    g_ptr_array_unref(tasks->ended_processes);
    g_hash_table_unref(tasks->ended_threads);
    g_hash_table_unref(tasks->processes);
    g_hash_table_unref(tasks->threads);
    g_hash_table_unref(tasks->seen_pids);
    g_array_unref(tasks->observers);
    g_free(tasks);
}

bool tasks_are_live(const Tasks *tasks)
{
    return tasks->is_live;
}

void tasks_observe(Tasks *tasks, TaskObserver observer)
{
    g_array_append_val(tasks->observers, observer);
}

void tasks_observe_first(Tasks *tasks, TaskObserver observer)
{
    g_array_prepend_val(tasks->observers, observer);
}

void tasks_stop_observing(Tasks *tasks, const void *context)
{
    for (guint i = tasks->observers->len; i-- > 0;)
        if (g_array_index(tasks->observers, TaskObserver, i).context == context)
            g_array_remove_index(tasks->observers, i);
}

static void write_process(Tasks *tasks, const Process *process, TaskChange change, uint64_t time)
{
    writer_add_row(
        tasks->writer, &process_events_table, [PROCESS_EVENT_TIME] = time,
        [PROCESS_EVENT_PROCESS] = process->id, [PROCESS_EVENT_CHANGE] = change,
        [PROCESS_EVENT_PID] = (uint64_t)process->pid, [PROCESS_EVENT_PARENT] = process->parent_id,
        [PROCESS_EVENT_NAME] = writer_masked_string(tasks->writer, process->name),
        [PROCESS_EVENT_COMMAND] = writer_brief_string(tasks->writer, process->command));
}

static void write_thread(Tasks *tasks, const Thread *thread, TaskChange change, uint64_t time)
{
    g_autofree char *name = mask_secrets(thread->long_name ? thread->long_name : thread->name);
    writer_add_row(
        tasks->writer, &thread_events_table, [THREAD_EVENT_TIME] = time,
        [THREAD_EVENT_THREAD] = thread->id, [THREAD_EVENT_CHANGE] = change,
        [THREAD_EVENT_PROCESS] = thread->process->id, [THREAD_EVENT_TID] = (uint64_t)thread->tid,
        [THREAD_EVENT_NAME] = writer_brief_string(tasks->writer, name));
}

/* The runtime sees a spawned child only once it has loaded, and knows only its parent's pid. */
static void write_start(Tasks *tasks, const Thread *thread, const Thread *creator, uint64_t time)
{
    const Process *parent = creator->process;
    bool was_spawned = thread->process != parent && parent->spawner;
    writer_add_row(tasks->writer, &wakeups_table,
                   time, [WAKEUP_PROCESS] = thread->process->id, [WAKEUP_THREAD] = thread->id,
                   [WAKEUP_KIND] = WAKE_START, [WAKEUP_WAKER_PROCESS] = parent->id,
                   [WAKEUP_WAKER_THREAD] = was_spawned ? parent->spawner : creator->id,
                   [WAKEUP_LATENCY] = was_spawned ? time - MIN(time, parent->spawn_time) : 0);
}

static void begin_process(Tasks *tasks, Process *process, const Process *parent, const char *name,
                          TaskChange change, uint64_t time)
{
    process->id = ++tasks->last_process_id;
    process->spawner = 0;
    process->title_time = time;
    process->start_time = process->start_time && change == TASK_START ? process->start_time : time;
    g_free(process->command);
    process->command = g_strdup(parent ? parent->command : NULL);
    process->has_sought_command = process->command;
    const AddressSpace *inherited = parent ? parent->space : NULL;
    process->space =
        tasks->is_live
            ? resolver_open_space(tasks->resolver, process->pid, process->start_time, inherited)
            : resolver_open_past_space(tasks->resolver, process->pid, inherited);
    g_strlcpy(process->name, name, sizeof process->name);
    write_process(tasks, process, change, time);
}

static void begin_thread(Tasks *tasks, Thread *thread, const char *name, TaskChange change,
                         uint64_t time)
{
    thread->id = ++tasks->last_thread_id;
    g_clear_pointer(&thread->stacks, thread_stacks_free);
    g_clear_pointer(&thread->long_name, g_free);
    thread->stacks = thread_stacks_new();
    g_strlcpy(thread->name, name, sizeof thread->name);
    write_thread(tasks, thread, change, time);
    for (guint i = 0; i < tasks->observers->len; i++) {
        const TaskObserver *observer = &g_array_index(tasks->observers, TaskObserver, i);
        if (observer->thread_began)
            observer->thread_began(observer->context, thread, time);
    }
}

static void end_thread(Tasks *tasks, Thread *thread, uint64_t time)
{
    for (guint i = 0; i < tasks->observers->len; i++) {
        const TaskObserver *observer = &g_array_index(tasks->observers, TaskObserver, i);
        if (observer->thread_ending)
            observer->thread_ending(observer->context, thread, time);
    }
    write_thread(tasks, thread, TASK_END, time);
}

/* `start` has the pid, and the parent's id. */
static Process *add_process(Tasks *tasks, Process start, const Process *copied, const char *name,
                            uint64_t time)
{
    Process *process = g_memdup2(&start, sizeof start);
    process->threads = g_ptr_array_new();
    g_hash_table_insert(tasks->processes, GINT_TO_POINTER(process->pid), process);
    g_hash_table_add(tasks->seen_pids, GINT_TO_POINTER(process->pid));
    begin_process(tasks, process, copied, name, TASK_START, time);
    return process;
}

static Thread *add_thread(Tasks *tasks, Process *process, pid_t tid, const char *name,
                          uint64_t time)
{
    Thread *thread = g_new(Thread, 1);
    *thread = (Thread){.tid = tid, .process = process};
    g_hash_table_insert(tasks->threads, GINT_TO_POINTER(tid), thread);
    g_ptr_array_add(process->threads, thread);
    begin_thread(tasks, thread, name, TASK_START, time);
    return thread;
}

Thread *tasks_find(const Tasks *tasks, pid_t tid)
{
    return g_hash_table_lookup(tasks->threads, GINT_TO_POINTER(tid));
}

Process *tasks_find_process(const Tasks *tasks, pid_t pid)
{
    return g_hash_table_lookup(tasks->processes, GINT_TO_POINTER(pid));
}

/* Takes in a thread whose start was missed. */
static Thread *take_in(Tasks *tasks, pid_t pid, pid_t tid, const Process *parent, uint64_t time)
{
    Process *process = tasks_find_process(tasks, pid);
    const char *past_name = pid ? "" : "swapper";
    g_autofree char *name =
        tasks->is_live ? live_task_name(pid, tid) : g_strdup(process ? process->name : past_name);
    if (!process) {
        process =
            add_process(tasks,
                        (Process){.pid = pid,
                                  .parent_id = parent ? parent->id : 0,
                                  .start_time = tasks->is_live ? live_start_time(pid, time) : 0},
                        NULL, name, time);
        process->start_time = time;
        if (tasks->is_live)
            resolver_map_live(tasks->resolver, process->space);
    }
    return add_thread(tasks, process, tid, name, time);
}

/* If these ids are still taken, the exits of their earlier owners were lost. */
static void free_ids(Tasks *tasks, pid_t pid, pid_t tid, uint64_t time)
{
    for (Process *stale; pid == tid && (stale = tasks_find_process(tasks, pid));)
        tasks_exit(tasks, stale->threads->pdata[0], time);
    if (tasks_find(tasks, tid))
        tasks_exit(tasks, tasks_find(tasks, tid), time);
}

Thread *tasks_get(Tasks *tasks, pid_t pid, pid_t tid, uint64_t time)
{
    Thread *thread = tasks_find(tasks, tid);
    if (thread && (tasks->is_live || thread->process->pid == pid))
        return thread;
    if (thread)
        tasks_exit(tasks, thread, time);
    thread = g_hash_table_lookup(tasks->ended_threads, GINT_TO_POINTER(tid));
    return thread && thread->process->pid == pid ? thread : take_in(tasks, pid, tid, NULL, time);
}

void tasks_fork(Tasks *tasks, pid_t pid, pid_t tid, pid_t creator_tid, uint64_t time)
{
    free_ids(tasks, pid, tid, time);
    const Thread *creator = tasks_find(tasks, creator_tid);
    Process *process = tasks_find_process(tasks, pid);
    if (creator && pid == tid)
        process = add_process(tasks, (Process){.pid = pid, .parent_id = creator->process->id},
                              creator->process, creator->name, time);
    if (creator && process)
        write_start(tasks, add_thread(tasks, process, tid, creator->name, time), creator, time);
    else
        take_in(tasks, pid, tid, NULL, time);
}

Thread *tasks_add_running(Tasks *tasks, pid_t pid, pid_t tid, pid_t parent_pid, uint64_t time)
{
    if (!tasks->is_live)
        free_ids(tasks, pid, tid, time);
    return take_in(tasks, pid, tid, tasks_find_process(tasks, parent_pid), time);
}

Thread *tasks_exec(Tasks *tasks, pid_t pid, const char *name, uint64_t time)
{
    Thread *thread = tasks_find(tasks, pid);
    if (thread && thread->process->pid != pid)
        tasks_exit(tasks, g_steal_pointer(&thread), time);
    Process *process = tasks_find_process(tasks, pid);
    if (!process)
        return add_thread(tasks, add_process(tasks, (Process){.pid = pid}, NULL, name, time), pid,
                          name, time);
    /* Whichever thread called exec now has the process's id, and the others are gone. */
    thread = thread ? thread : take_in(tasks, pid, pid, NULL, time);
    for (guint i = process->threads->len; i-- > 0;)
        if (process->threads->pdata[i] != thread)
            tasks_exit(tasks, process->threads->pdata[i], time);
    end_thread(tasks, thread, time);
    write_process(tasks, process, TASK_END, time);
    resolver_close_space(tasks->resolver, process->space, process->name);
    process->parent_id = process->id;
    begin_process(tasks, process, NULL, name, TASK_EXEC, time);
    begin_thread(tasks, thread, name, TASK_EXEC, time);
    return thread;
}

/* A language may cut a name to fit the kernel's: at its end, or in the middle, with two dots. */
static bool is_cut_from(const char *name, const char *long_name)
{
    const char *dots = strstr(name, "..");
    return long_name && strlen(name) == TASK_NAME_BYTES - 1 &&
           strncmp(name, long_name, dots ? (size_t)(dots - name) : strlen(name)) == 0;
}

void tasks_rename(Tasks *tasks, Thread *thread, const char *name, uint64_t time)
{
    if (strcmp(name, thread->name) != 0 && !is_cut_from(name, thread->long_name))
        g_clear_pointer(&thread->long_name, g_free);
    g_strlcpy(thread->name, name, sizeof thread->name);
    write_thread(tasks, thread, TASK_RENAME, time);
    Process *process = thread->process;
    if (*process->name || thread->tid != process->pid)
        return;
    g_strlcpy(process->name, name, sizeof process->name);
    write_process(tasks, process, TASK_RENAME, time);
}

void tasks_give_long_name(Tasks *tasks, Thread *thread, const char *name, const char *long_name,
                          uint64_t time)
{
    g_strlcpy(thread->name, name, sizeof thread->name);
    if (g_strcmp0(thread->long_name, long_name) == 0)
        return;
    g_free(thread->long_name);
    thread->long_name = g_strdup(long_name);
    write_thread(tasks, thread, TASK_RENAME, time);
}

void tasks_exit(Tasks *tasks, Thread *thread, uint64_t time)
{
    Process *process = thread->process;
    end_thread(tasks, thread, time);
    g_hash_table_remove(tasks->threads, GINT_TO_POINTER(thread->tid));
    g_ptr_array_remove_fast(process->threads, thread);
    if (tasks->is_live)
        free_thread(thread);
    else
        g_hash_table_insert(tasks->ended_threads, GINT_TO_POINTER(thread->tid), thread);
    if (process->threads->len)
        return;
    write_process(tasks, process, TASK_END, time);
    g_hash_table_remove(tasks->processes, GINT_TO_POINTER(process->pid));
    g_clear_pointer(&process->space->rules, g_free);
    g_clear_pointer(&process->space->plain_calls, g_free);
    if (tasks->is_live)
        free_process(process, tasks);
    else
        g_ptr_array_add(tasks->ended_processes, process);
}

void tasks_exit_all(Tasks *tasks, uint64_t time)
{
    g_autoptr(GList) processes = tasks_processes(tasks);
    for (GList *link = processes; link; link = link->next) {
        GPtrArray *threads = ((Process *)link->data)->threads;
        for (guint i = threads->len; i-- > 0;)
            tasks_exit(tasks, threads->pdata[i], time);
    }
}

static void read_command(Tasks *tasks, Process *process, uint64_t time)
{
    process->has_sought_command = true;
    process->title_time = time;
    const Thread *leader = tasks_find(tasks, process->pid);
    g_autofree char *command = leader ? live_command(process->pid, leader->name) : NULL;
    if (!command || g_strcmp0(command, process->command) == 0)
        return;
    g_free(process->command);
    process->command = g_steal_pointer(&command);
    write_process(tasks, process, TASK_RENAME, time);
}

void tasks_note_command(Tasks *tasks, Process *process, uint64_t time)
{
    if (!process->has_sought_command)
        read_command(tasks, process, time);
}

void tasks_refresh_title(Tasks *tasks, Process *process, uint64_t time)
{
    uint64_t age_ns = process->title_time - MIN(process->title_time, process->start_time);
    if (time >= process->title_time + CLAMP(age_ns, FIRST_TITLE_REST_NS, LAST_TITLE_REST_NS))
        read_command(tasks, process, time);
}

GList *tasks_processes(const Tasks *tasks)
{
    return g_hash_table_get_values(tasks->processes);
}

bool tasks_has_seen(const Tasks *tasks, pid_t pid)
{
    return g_hash_table_contains(tasks->seen_pids, GINT_TO_POINTER(pid));
}

unsigned tasks_seen_count(const Tasks *tasks)
{
    return g_hash_table_size(tasks->seen_pids);
}
