/* Steps through the fields that an event's sample_type names. */
#include "perf/sample.h"

#include "perf/registers.h"

#include <sys/param.h>

enum { WORD = sizeof(uint64_t), BRANCH_BYTES = 3 * WORD };

/* Newer than some kernels' headers. */
enum { FORMAT_LOST = 1 << 4, BRANCH_HAS_INDEX = 1 << 17, BRANCH_HAS_COUNTERS = 1 << 19 };

static Cursor take_array(Cursor *body, uint64_t count, size_t size)
{
    return cursor_slice(body, MIN(count, UINT32_MAX) * size);
}

static Cursor take_counts(uint64_t format, Cursor *body)
{
    size_t times =
        perf_field_count(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    size_t each = 1 + perf_field_count(format, PERF_FORMAT_ID | FORMAT_LOST);
    if (!(format & PERF_FORMAT_GROUP))
        return take_array(body, times + each, WORD);
    uint64_t count = cursor_u64(body);
    cursor_take(body, times * WORD);
    return take_array(body, count, each * WORD);
}

bool perf_next_count(const struct perf_event_attr *leader, Cursor *counts, uint64_t *id,
                     uint64_t *count)
{
    uint64_t format = leader->read_format;
    *count = cursor_u64(counts);
    if (!(format & PERF_FORMAT_GROUP))
        take_array(counts,
                   perf_field_count(format, PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                PERF_FORMAT_TOTAL_TIME_RUNNING),
                   WORD);
    *id = cursor_u64(counts);
    take_array(counts, perf_field_count(format, FORMAT_LOST), WORD);
    return !counts->failed;
}

static void skip_branches(uint64_t kinds, Cursor *body)
{
    uint64_t count = cursor_u64(body);
    take_array(body, perf_field_count(kinds, BRANCH_HAS_INDEX), WORD);
    take_array(body, count, BRANCH_BYTES + perf_field_count(kinds, BRANCH_HAS_COUNTERS) * WORD);
}

static Cursor take_stack(Cursor *body)
{
    Cursor copy = cursor_slice(body, cursor_u64(body));
    uint64_t filled = cursor_left(&copy) ? cursor_u64(body) : 0;
    return cursor_slice(&copy, MIN(filled, cursor_left(&copy)));
}

bool perf_sample_read(const struct perf_event_attr *attr, Cursor body, PerfSample *sample)
{
    uint64_t type = attr->sample_type;
    *sample = (PerfSample){.cpu = -1};
    take_array(&body, perf_field_count(type, PERF_SAMPLE_IDENTIFIER), WORD);
    sample->ip = type & PERF_SAMPLE_IP ? cursor_u64(&body) : 0;
    sample->pid = type & PERF_SAMPLE_TID ? (pid_t)cursor_u32(&body) : 0;
    sample->tid = type & PERF_SAMPLE_TID ? (pid_t)cursor_u32(&body) : 0;
    take_array(&body, perf_field_count(type, PERF_SAMPLE_TIME), WORD);
    sample->address = type & PERF_SAMPLE_ADDR ? cursor_u64(&body) : 0;
    take_array(&body, perf_field_count(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID), WORD);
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
        sample->registers =
            take_array(&body, perf_field_count(attr->sample_regs_user, UINT64_MAX), WORD);
    if (type & PERF_SAMPLE_STACK_USER)
        sample->stack = take_stack(&body);
    if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
        sample->latency = (uint32_t)cursor_u64(&body);
    sample->data_source = type & PERF_SAMPLE_DATA_SRC ? cursor_u64(&body) : 0;
    return !body.failed;
}

Registers perf_sample_registers(const struct perf_event_attr *attr, const PerfSample *sample)
{
    Registers registers = {0};
    Cursor words = sample->registers;
    for (uint64_t mask = attr->sample_regs_user; mask && cursor_left(&words); mask &= mask - 1) {
        unsigned number = perf_register_number((unsigned)__builtin_ctzll(mask));
        uint64_t value = cursor_u64(&words);
        if (number < REGISTER_COUNT) {
            registers.value[number] = value;
            registers.known |= REGISTER_BIT(number);
        }
    }
    return registers;
}

uint64_t perf_registers_mask(void)
{
    uint64_t mask = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        mask |= (uint64_t)(perf_register_number(bit) < REGISTER_COUNT) << bit;
    return mask;
}
