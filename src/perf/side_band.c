/* Reads the fixed fields of each type of record. */
#include "perf/side_band.h"

#include "base/hex.h"

bool perf_task_read(const PerfRecord *record, PerfTask *task)
{
    Cursor body = record->body;
    *task = (PerfTask){.pid = (pid_t)cursor_u32(&body)};
    if (record->type == PERF_RECORD_COMM) {
        task->tid = (pid_t)cursor_u32(&body);
        task->name = cursor_string(&body);
        return !body.failed;
    }
    task->parent_pid = (pid_t)cursor_u32(&body);
    task->tid = (pid_t)cursor_u32(&body);
    task->parent_tid = (pid_t)cursor_u32(&body);
    return !body.failed && (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT);
}

/* The same three words hold either a build id, or a device, an inode and its generation. */
static void read_identity(Cursor words, bool has_build_id, PerfMapping *mapping)
{
    if (!has_build_id) {
        cursor_u64(&words);
        mapping->inode = cursor_u64(&words);
        return;
    }
    size_t size = cursor_u32(&words) & 0xff;
    uint8_t bytes[PERF_BUILD_ID_BYTES];
    cursor_copy(&words, bytes, sizeof bytes);
    hex_write(mapping->build_id, bytes, size < sizeof bytes ? size : sizeof bytes);
}

bool perf_mapping_read(const PerfRecord *record, PerfMapping *mapping)
{
    if (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2)
        return false;
    Cursor body = record->body;
    *mapping = (PerfMapping){.pid = (pid_t)cursor_u32(&body)};
    mapping->tid = (pid_t)cursor_u32(&body);
    mapping->start = cursor_u64(&body);
    mapping->size = cursor_u64(&body);
    mapping->file_offset = cursor_u64(&body);
    if (record->type == PERF_RECORD_MMAP2) {
        read_identity(cursor_slice(&body, 3 * sizeof(uint64_t)),
                      record->flags & PERF_RECORD_MISC_MMAP_BUILD_ID, mapping);
        cursor_take(&body, 2 * sizeof(uint32_t)); /* protection and flags */
    }
    mapping->path = cursor_string(&body);
    return !body.failed;
}

uint64_t perf_lost_count(const PerfRecord *record)
{
    Cursor body = record->body;
    if (record->type == PERF_RECORD_LOST)
        cursor_u64(&body); /* the event's id */
    return cursor_u64(&body);
}
