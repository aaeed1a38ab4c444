/* Follows forks, execs and exits. As in a recording of kymo's own, exec makes a new process. */
#include "import/perf_tasks.h"

#include "format/notes.h"
#include "tables/run.h"

#define KERNEL_MAP_NAME "[kernel.kallsyms]"

static void free_thread(void *thread)
{
    thread_stacks_free(((PastThread *)thread)->stacks);
    g_free(thread);
}

void past_tasks_init(PastTasks *tasks, Import *import, PerfFile *file, KernelNames *kernel)
{
    *tasks = (PastTasks){import,
                         file,
                         kernel,
                         g_ptr_array_new_with_free_func(g_free),
                         g_hash_table_new(NULL, NULL),
                         g_hash_table_new_full(NULL, NULL, NULL, free_thread)};
}

void past_tasks_clear(PastTasks *tasks)
{
    Import *import = tasks->import;
    for (guint i = 0; i < tasks->all_processes->len; i++) {
        const PastProcess *process = tasks->all_processes->pdata[i];
        resolver_close_space(import->resolver, process->space,
                             string_set_text(writer_strings(import->writer), process->name));
    }
    g_hash_table_unref(tasks->threads);
    g_hash_table_unref(tasks->processes);
    g_ptr_array_unref(tasks->all_processes);
}

static void write_process(PastTasks *tasks, const PastProcess *process, TaskChange change,
                          uint64_t time)
{
    writer_add_row(
        tasks->import->writer,
        &process_events_table, [PROCESS_EVENT_TIME] = time, [PROCESS_EVENT_PROCESS] = process->id,
        [PROCESS_EVENT_CHANGE] = change, [PROCESS_EVENT_PID] = process->pid,
        [PROCESS_EVENT_PARENT] = process->parent_id, [PROCESS_EVENT_NAME] = process->name);
}

static void write_thread(PastTasks *tasks, const PastThread *thread, TaskChange change,
                         uint64_t time)
{
    writer_add_row(
        tasks->import->writer,
        &thread_events_table, [THREAD_EVENT_TIME] = time, [THREAD_EVENT_THREAD] = thread->id,
        [THREAD_EVENT_CHANGE] = change, [THREAD_EVENT_PROCESS] = thread->process->id,
        [THREAD_EVENT_TID] = thread->tid, [THREAD_EVENT_NAME] = thread->name);
}

static void *find(GHashTable *tasks, uint32_t id)
{
    return g_hash_table_lookup(tasks, GUINT_TO_POINTER(id));
}

static void end_thread(PastTasks *tasks, PastThread *thread, uint64_t time)
{
    if (!thread || thread->has_ended)
        return;
    thread->has_ended = true;
    write_thread(tasks, thread, TASK_END, time);
    if (--thread->process->live_threads)
        return;
    write_process(tasks, thread->process, TASK_END, time);
    g_clear_pointer(&thread->process->space->rules, g_free);
}

static PastProcess *add_process(PastTasks *tasks, PastProcess start, const AddressSpace *inherited,
                                TaskChange change, uint64_t time)
{
    start.id = tasks->all_processes->len + 1;
    start.space = import_open_space(tasks->import, (pid_t)start.pid, inherited);
    PastProcess *process = g_memdup2(&start, sizeof start);
    g_ptr_array_add(tasks->all_processes, process);
    g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(process->pid), process);
    write_process(tasks, process, change, time);
    return process;
}

static PastThread *add_thread(PastTasks *tasks, PastProcess *process, uint32_t tid, uint32_t name,
                              TaskChange change, uint64_t time)
{
    process->live_threads++;
    end_thread(tasks, find(tasks->threads, tid), time);
    PastThread *thread = g_new(PastThread, 1);
    *thread = (PastThread){++tasks->thread_count, tid, name, false, process, thread_stacks_new()};
    g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(tid), thread);
    write_thread(tasks, thread, change, time);
    return thread;
}

PastThread *past_tasks_get(PastTasks *tasks, uint32_t pid, uint32_t tid, uint64_t time)
{
    PastThread *thread = find(tasks->threads, tid);
    if (thread && thread->process->pid == pid)
        return thread;
    PastProcess *process = find(tasks->processes, pid);
    if (!process) {
        uint32_t name = pid ? 0 : writer_string(tasks->import->writer, "swapper");
        process =
            add_process(tasks, (PastProcess){.pid = pid, .name = name}, NULL, TASK_START, time);
    }
    return add_thread(tasks, process, tid, process->name, TASK_START, time);
}

static void apply_name(PastTasks *tasks, uint16_t flags, Cursor body, uint64_t time)
{
    uint32_t pid = cursor_u32(&body);
    uint32_t tid = cursor_u32(&body);
    uint32_t name = writer_masked_string(tasks->import->writer, cursor_string(&body));
    if (flags & PERF_RECORD_MISC_COMM_EXEC) {
        const PastProcess *old = find(tasks->processes, pid);
        PastProcess start = {.pid = pid, .parent_id = old ? old->id : 0, .name = name};
        add_thread(tasks, add_process(tasks, start, NULL, TASK_EXEC, time), tid, name, TASK_EXEC,
                   time);
        return;
    }
    PastThread *thread = past_tasks_get(tasks, pid, tid, time);
    if (thread->has_ended)
        return;
    thread->name = name;
    write_thread(tasks, thread, TASK_RENAME, time);
    if (tid == pid && !thread->process->name) {
        thread->process->name = name;
        write_process(tasks, thread->process, TASK_RENAME, time);
    }
}

static void apply_fork(PastTasks *tasks, uint16_t flags, Cursor body, uint64_t time)
{
    uint32_t pid = cursor_u32(&body);
    const PastProcess *parent = find(tasks->processes, cursor_u32(&body));
    uint32_t tid = cursor_u32(&body);
    const PastThread *creator = find(tasks->threads, cursor_u32(&body));
    /* perf makes up such a record for what it finds running, and then lists its name and mappings. */
    bool is_made_up = flags & PERF_RECORD_MISC_FORK_EXEC;
    uint32_t name = creator && !is_made_up ? creator->name : 0;
    PastProcess *process = find(tasks->processes, pid);
    if (pid == tid || !process)
        process = add_process(
            tasks, (PastProcess){.pid = pid, .parent_id = parent ? parent->id : 0, .name = name},
            parent && !is_made_up ? parent->space : NULL, TASK_START, time);
    add_thread(tasks, process, tid, name, TASK_START, time);
}

static void apply_mapping(PastTasks *tasks, const PerfRecord *record, uint64_t time)
{
    Cursor body = record->body;
    uint32_t pid = cursor_u32(&body);
    uint32_t tid = cursor_u32(&body);
    MapEvent event = {.start = cursor_u64(&body)};
    event.size = cursor_u64(&body);
    event.file_offset = cursor_u64(&body);
    if (record->type == PERF_RECORD_MMAP2) {
        Cursor identity = cursor_slice(&body, 3 * sizeof(uint64_t));
        size_t build_id_size = cursor_u32(&identity) & 0xff;
        if (record->flags & PERF_RECORD_MISC_MMAP_BUILD_ID)
            event.build_id = perf_file_build_id(tasks->file, identity.failed ? NULL : identity.at,
                                                build_id_size);
        else if (cursor_take(&identity, sizeof(uint32_t))) /* the rest of the device's number */
            event.inode = cursor_u64(&identity);
        cursor_take(&body, 2 * sizeof(uint32_t)); /* protection and flags */
    }
    event.path = cursor_string(&body);
    bool is_kernel = g_str_has_prefix(event.path, KERNEL_MAP_NAME);
    if (!event.build_id)
        event.build_id =
            g_hash_table_lookup(tasks->file->build_ids, is_kernel ? KERNEL_MAP_NAME : event.path);
    unsigned mode = record->flags & PERF_RECORD_MISC_CPUMODE_MASK;
    /* For the kernel, the name ends with that of a symbol, and the offset is its address. */
    if (is_kernel && mode == PERF_RECORD_MISC_KERNEL)
        kernel_names_locate(tasks->kernel, event.path + strlen(KERNEL_MAP_NAME), event.file_offset,
                            event.build_id);
    else if (!body.failed && mode == PERF_RECORD_MISC_USER &&
             !(record->flags & PERF_RECORD_MISC_MMAP_DATA))
        import_map(tasks->import, past_tasks_get(tasks, pid, tid, time)->process->space, event);
}

void past_tasks_apply(PastTasks *tasks, const PerfRecord *record, uint64_t time)
{
    Cursor body = record->body;
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        apply_mapping(tasks, record, time);
    else if (record->type == PERF_RECORD_COMM)
        apply_name(tasks, record->flags, body, time);
    else if (record->type == PERF_RECORD_FORK)
        apply_fork(tasks, record->flags, body, time);
    else if (record->type == PERF_RECORD_EXIT && cursor_take(&body, 2 * sizeof(uint32_t)))
        end_thread(tasks, find(tasks->threads, cursor_u32(&body)), time);
}
