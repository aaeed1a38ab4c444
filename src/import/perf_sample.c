/* Steps through the fields that an event's sample_type names. */
#include "import/perf_sample.h"

enum { WORD = sizeof(uint64_t), BRANCH_BYTES = 3 * WORD };

/* Newer than some kernels' headers. */
enum { FORMAT_LOST = 1 << 4, BRANCH_HAS_INDEX = 1 << 17, BRANCH_HAS_COUNTERS = 1 << 19 };

static size_t words_of(uint64_t type, uint64_t fields)
{
    return (size_t)__builtin_popcountll(type & fields);
}

static uint64_t word_at(Cursor body, size_t index)
{
    cursor_take(&body, index * WORD);
    return cursor_u64(&body);
}

/* The last word is at 0. */
static uint64_t word_from_end(Cursor body, size_t index)
{
    cursor_take(&body, cursor_left(&body) - (index + 1) * WORD);
    return cursor_u64(&body);
}

/* perf sees to it that the id is at the same place for all events. */
PerfEvent *perf_record_event(const PerfFile *file, const PerfRecord *record)
{
    PerfEvent *first = &g_array_index(file->events, PerfEvent, 0);
    uint64_t type = first->attr.sample_type;
    if (file->events->len == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return first;
    type = type & PERF_SAMPLE_IDENTIFIER ? 0 : type;
    if (record->type == PERF_RECORD_SAMPLE)
        return perf_file_event(
            file, word_at(record->body, words_of(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                           PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)));
    PerfEvent *event = perf_file_event(
        file, word_from_end(record->body, words_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
    return event ? event : first;
}

uint64_t perf_record_time(const PerfFile *file, const PerfRecord *record)
{
    const PerfEvent *event = perf_record_event(file, record);
    uint64_t type = event ? event->attr.sample_type : 0;
    if (!(type & PERF_SAMPLE_TIME))
        return 0;
    if (record->type == PERF_RECORD_SAMPLE)
        return word_at(record->body,
                       words_of(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID));
    uint64_t after =
        PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    return event->attr.sample_id_all ? word_from_end(record->body, words_of(type, after)) : 0;
}

static Cursor take_array(Cursor *body, uint64_t count, size_t size)
{
    return cursor_slice(body, MIN(count, UINT32_MAX) * size);
}

static Cursor take_counts(uint64_t format, Cursor *body)
{
    size_t times =
        words_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    size_t each = 1 + words_of(format, PERF_FORMAT_ID | FORMAT_LOST);
    if (!(format & PERF_FORMAT_GROUP))
        return take_array(body, times + each, WORD);
    uint64_t count = cursor_u64(body);
    cursor_take(body, times * WORD);
    return take_array(body, count, each * WORD);
}

bool perf_next_count(const PerfEvent *leader, Cursor *counts, uint64_t *id, uint64_t *count)
{
    uint64_t format = leader->attr.read_format;
    *count = cursor_u64(counts);
    if (!(format & PERF_FORMAT_GROUP))
        take_array(
            counts,
            words_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING),
            WORD);
    *id = cursor_u64(counts);
    take_array(counts, words_of(format, FORMAT_LOST), WORD);
    return !counts->failed;
}

static void skip_branches(uint64_t kinds, Cursor *body)
{
    uint64_t count = cursor_u64(body);
    take_array(body, words_of(kinds, BRANCH_HAS_INDEX), WORD);
    take_array(body, count, BRANCH_BYTES + words_of(kinds, BRANCH_HAS_COUNTERS) * WORD);
}

static Cursor take_stack(Cursor *body)
{
    Cursor copy = cursor_slice(body, cursor_u64(body));
    uint64_t filled = cursor_left(&copy) ? cursor_u64(body) : 0;
    return cursor_slice(&copy, MIN(filled, cursor_left(&copy)));
}

bool perf_sample_read(const PerfEvent *event, Cursor body, PerfSample *sample)
{
    const struct perf_event_attr *attr = &event->attr;
    uint64_t type = attr->sample_type;
    *sample = (PerfSample){.cpu = -1};
    take_array(&body, words_of(type, PERF_SAMPLE_IDENTIFIER), WORD);
    sample->ip = type & PERF_SAMPLE_IP ? cursor_u64(&body) : 0;
    sample->pid = type & PERF_SAMPLE_TID ? cursor_u32(&body) : 0;
    sample->tid = type & PERF_SAMPLE_TID ? cursor_u32(&body) : 0;
    take_array(&body, words_of(type, PERF_SAMPLE_TIME), WORD);
    sample->address = type & PERF_SAMPLE_ADDR ? cursor_u64(&body) : 0;
    take_array(&body, words_of(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID), WORD);
    if (type & PERF_SAMPLE_CPU)
        sample->cpu = (int32_t)cursor_u64(&body);
    sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : 0;
    Cursor counts = type & PERF_SAMPLE_READ ? take_counts(attr->read_format, &body) : (Cursor){0};
    if (attr->read_format & PERF_FORMAT_ID)
        sample->counts = counts;
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->chain = take_array(&body, cursor_u64(&body), WORD);
    if (type & PERF_SAMPLE_RAW)
        cursor_take(&body, cursor_u32(&body));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(attr->branch_sample_type, &body);
    if (type & PERF_SAMPLE_REGS_USER && cursor_u64(&body) != PERF_SAMPLE_REGS_ABI_NONE)
        sample->registers = take_array(&body, words_of(attr->sample_regs_user, UINT64_MAX), WORD);
    if (type & PERF_SAMPLE_STACK_USER)
        sample->stack = take_stack(&body);
    if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
        sample->latency = cursor_u32(&body);
    return !body.failed;
}
