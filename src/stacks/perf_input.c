/* Translates what the decoder gives. */
#include "stacks/perf_input.h"

static void take_name(Tasks *tasks, uint16_t flags, const PerfTask *task, uint64_t time)
{
    if (flags & PERF_RECORD_MISC_COMM_EXEC) {
        tasks_exec(tasks, task->pid, task->name, time);
        return;
    }
    /* In a file, this record is the first word of a thread that perf has found running. */
    if (!tasks_are_live(tasks))
        tasks_get(tasks, task->pid, task->tid, time);
    Thread *thread = tasks_find(tasks, task->tid);
    if (thread)
        tasks_rename(tasks, thread, task->name, time);
}

void tasks_take_perf_record(Tasks *tasks, const PerfRecord *record, uint64_t time)
{
    PerfTask task;
    if (!perf_task_read(record, &task))
        return;
    if (record->type == PERF_RECORD_COMM)
        take_name(tasks, record->flags, &task, time);
    /* perf makes up such a fork for what it finds running, and then lists its name and mappings. */
    else if (record->type == PERF_RECORD_FORK && record->flags & PERF_RECORD_MISC_FORK_EXEC)
        tasks_add_running(tasks, task.pid, task.tid, task.parent_pid, time);
    else if (record->type == PERF_RECORD_FORK)
        tasks_fork(tasks, task.pid, task.tid, task.parent_tid, time);
    else if (tasks_find(tasks, task.tid))
        tasks_exit(tasks, tasks_find(tasks, task.tid), time);
}

MapEvent map_event_of_perf(const PerfMapping *mapping, uint64_t time)
{
    return (MapEvent){.start = mapping->start,
                      .size = mapping->size,
                      .file_offset = mapping->file_offset,
                      .path = mapping->path,
                      .build_id = *mapping->build_id ? mapping->build_id : NULL,
                      .inode = mapping->inode,
                      .time = time};
}

/* The program's part begins with a mark, and then the address that was running. */
static FrameChain user_chain(Cursor words, const Registers *registers)
{
    while (cursor_left(&words) && cursor_u64(&words) != (uint64_t)PERF_CONTEXT_USER)
        continue;
    cursor_u64(&words);
    return (FrameChain){registers->value[REGISTER_FP], cursor_left(&words) / sizeof(uint64_t),
                        words.at};
}

bool raw_sample_of_perf(const struct perf_event_attr *attr, const PerfSample *sample,
                        RawSample *raw)
{
    *raw = (RawSample){.registers = perf_sample_registers(attr, sample),
                       .stack = {.size = cursor_left(&sample->stack), .bytes = sample->stack.at}};
    raw->stack.chain = user_chain(sample->chain, &raw->registers);
    return attr->sample_type & PERF_SAMPLE_STACK_USER &&
           registers_get(&raw->registers, REGISTER_PC, &(uint64_t){0}) &&
           registers_get(&raw->registers, REGISTER_SP, &raw->stack.start);
}
