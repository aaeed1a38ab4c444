/* Parses the records that describe tasks, as perf_event_open(2) lays them out. */
#include "record/samplers/perf_tasks.h"

#include "base/hex.h"
#include "format/notes.h"

enum { MAX_BUILD_ID_BYTES = 20 };

static void read_build_id(Cursor *body, char hex[2 * MAX_BUILD_ID_BYTES + 1])
{
    size_t size = cursor_u32(body) & 0xff;
    hex[0] = '\0';
    uint8_t bytes[MAX_BUILD_ID_BYTES];
    cursor_copy(body, bytes, sizeof bytes);
    hex_write(hex, bytes, MIN(size, sizeof bytes));
}

static void apply_mapping(Session *session, uint16_t flags, Cursor *body, uint64_t time)
{
    pid_t pid = (pid_t)cursor_u32(body);
    pid_t tid = (pid_t)cursor_u32(body);
    if (!session_follows(session, pid))
        return;
    MapEvent event = {.time = time};
    event.start = cursor_u64(body);
    event.size = cursor_u64(body);
    event.file_offset = cursor_u64(body);
    char build_id[2 * MAX_BUILD_ID_BYTES + 1];
    if (flags & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        read_build_id(body, build_id);
        event.build_id = *build_id ? build_id : NULL;
    } else {
        cursor_take(body, 2 * sizeof(uint32_t)); /* the device */
        event.inode = cursor_u64(body);
        cursor_take(body, sizeof(uint64_t)); /* the inode's generation */
    }
    cursor_take(body, 2 * sizeof(uint32_t)); /* protection and flags */
    event.path = cursor_string(body);
    resolver_map(session->resolver, tasks_get(session->tasks, pid, tid, time)->process->space,
                 &event);
}

static void apply_name(Session *session, uint16_t flags, Cursor *body, uint64_t time)
{
    pid_t pid = (pid_t)cursor_u32(body);
    pid_t tid = (pid_t)cursor_u32(body);
    const char *name = cursor_string(body);
    Thread *thread = tasks_find(session->tasks, tid);
    if (flags & PERF_RECORD_MISC_COMM_EXEC && session_follows(session, pid))
        tasks_exec(session->tasks, pid, name, time);
    else if (thread)
        tasks_rename(session->tasks, thread, name, time);
}

static void apply_fork_or_exit(Session *session, bool is_fork, Cursor *body, uint64_t time)
{
    pid_t pid = (pid_t)cursor_u32(body);
    cursor_take(body, sizeof(uint32_t)); /* the creator's pid */
    pid_t tid = (pid_t)cursor_u32(body);
    pid_t creator_tid = (pid_t)cursor_u32(body);
    Thread *thread = tasks_find(session->tasks, tid);
    if (is_fork && session_follows(session, pid))
        tasks_fork(session->tasks, pid, tid, creator_tid, time);
    if (is_fork || !thread)
        return;
    /* The kernel drops the events of such a program at exec, and reports that as its exit. */
    if (!thread->process->space->mappings->len)
        note_warning(session->writer,
                     "%s could not be observed, as it is set-uid or unreadable; record it as root, "
                     "or record a plain copy",
                     thread->process->name);
    tasks_exit(session->tasks, thread, time);
}

void perf_tasks_apply(Session *session, const struct perf_event_header *record, Cursor body,
                      uint64_t time)
{
    if (record->type == PERF_RECORD_MMAP2)
        apply_mapping(session, record->misc, &body, time);
    else if (record->type == PERF_RECORD_COMM)
        apply_name(session, record->misc, &body, time);
    else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
        apply_fork_or_exit(session, record->type == PERF_RECORD_FORK, &body, time);
}
