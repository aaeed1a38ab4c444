/* Lengths that agree in their first six bits share a sum, so a percentile is right to within 3%. */
#include "record/events/brief_calls.h"

#include "tables/events.h"

enum { KEPT_BITS = 6 };

typedef struct CallSum {
    uint32_t name;
    uint64_t start;
    uint64_t count;
    uint64_t total_ns;
    uint64_t self_ns;
} CallSum;

void brief_calls_add(BriefCalls *calls, uint32_t name, uint64_t start, uint64_t duration_ns,
                     uint64_t self_ns)
{
    int dropped_bits = MAX(64 - KEPT_BITS - __builtin_clzll(duration_ns | 1), 0);
    uint32_t *position =
        id_map_slot(&calls->positions, duration_ns >> dropped_bits << dropped_bits, name);
    if (!*position) {
        calls->sums = calls->sums ? calls->sums : g_array_new(false, false, sizeof(CallSum));
        *position = g_array_append_vals(calls->sums, &(CallSum){name, start}, 1)->len;
    }
    CallSum *sum = &g_array_index(calls->sums, CallSum, *position - 1);
    sum->count++;
    sum->total_ns += duration_ns;
    sum->self_ns += self_ns;
}

void brief_calls_write(BriefCalls *calls, Writer *writer, uint32_t process, uint32_t thread)
{
    for (guint i = 0; calls->sums && i < calls->sums->len; i++) {
        const CallSum *sum = &g_array_index(calls->sums, CallSum, i);
        writer_add_row(writer, &zone_sums_table, sum->start, process,
                       thread, [ZONE_NAME] = sum->name,
                       [ZONE_DURATION] = sum->total_ns / sum->count, [ZONE_SELF] = sum->self_ns,
                       [ZONE_SUM_COUNT] = sum->count, [ZONE_SUM_TOTAL] = sum->total_ns);
    }
    g_clear_pointer(&calls->sums, g_array_unref);
    id_map_clear(&calls->positions);
}
