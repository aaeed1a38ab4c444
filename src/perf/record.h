/* What all of perf's records have, as perf_event_open(2) lays them out. The decoder works on bytes
 * alone, so it serves a live ring and a file alike. */
#pragma once

#include "base/cursor.h"

#include <linux/perf_event.h>
#include <sys/types.h>

typedef struct PerfRecord {
    uint32_t type;
    uint16_t flags;
    Cursor body;
} PerfRecord;

/* Moves `data` past the next record. If that is not whole, `data` fails. */
PerfRecord perf_record_take(Cursor *data);

/* These find a field by the attributes of the record's event, and return 0 if it has none. */
uint64_t perf_record_time(const struct perf_event_attr *attr, const PerfRecord *record);
pid_t perf_record_tid(const struct perf_event_attr *attr, const PerfRecord *record);

/* The id of the event. perf puts it at the same place for all events of a file. */
uint64_t perf_record_id(const struct perf_event_attr *attr, const PerfRecord *record);

static inline unsigned perf_record_mode(const PerfRecord *record)
{
    return record->flags & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* How many of `fields` a sample_type has. Most fields are one word each. */
static inline size_t perf_field_count(uint64_t type, uint64_t fields)
{
    return (size_t)__builtin_popcountll(type & fields);
}
