/* A sample has its ids and time near its start. Any other record has them at its end. */
#include "perf/record.h"

enum { WORD = sizeof(uint64_t) };

#define AFTER_TIME \
    (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

PerfRecord perf_record_take(Cursor *data)
{
    PerfRecord record = {.type = cursor_u32(data)};
    record.flags = cursor_u16(data);
    record.body = cursor_slice(data, cursor_u16(data) - sizeof(struct perf_event_header));
    return record;
}

/* `before` are the fields that a sample has before the word, and `after` those that another record
 * has after it. */
static uint64_t word_of(uint64_t type, const PerfRecord *record, uint64_t before, uint64_t after)
{
    Cursor body = record->body;
    cursor_take(&body, record->type == PERF_RECORD_SAMPLE
                           ? perf_field_count(type, before) * WORD
                           : cursor_left(&body) - (perf_field_count(type, after) + 1) * WORD);
    return cursor_u64(&body);
}

static bool has_field(const struct perf_event_attr *attr, const PerfRecord *record, uint64_t field)
{
    return attr->sample_type & field && (record->type == PERF_RECORD_SAMPLE || attr->sample_id_all);
}

uint64_t perf_record_time(const struct perf_event_attr *attr, const PerfRecord *record)
{
    uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    return has_field(attr, record, PERF_SAMPLE_TIME)
               ? word_of(attr->sample_type, record, before, AFTER_TIME)
               : 0;
}

pid_t perf_record_tid(const struct perf_event_attr *attr, const PerfRecord *record)
{
    if (!has_field(attr, record, PERF_SAMPLE_TID))
        return 0;
    uint64_t ids = word_of(attr->sample_type, record, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP,
                           PERF_SAMPLE_TIME | AFTER_TIME);
    return (pid_t)(ids >> 32);
}

uint64_t perf_record_id(const struct perf_event_attr *attr, const PerfRecord *record)
{
    uint64_t type = attr->sample_type;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return 0;
    return word_of(type & PERF_SAMPLE_IDENTIFIER ? 0 : type, record,
                   PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
                   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}
