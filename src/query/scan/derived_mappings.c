/* Joins each mapping with its unmappings. It holds only the mappings that are live. */
#include "query/scan/derived_heap.h"
#include "tables/heap.h"
#include "util/block_map.h"

typedef struct OpenMapping {
    uint64_t id;
    uint64_t row[MAPPING_KEPT + 1];
} OpenMapping;

enum { MAPPING_WORDS = sizeof(OpenMapping) / sizeof(uint64_t) };

typedef struct Mappings {
    RowReader *events;
    BlockMap live;
} Mappings;

static void *open_mappings(const DerivedTable *derived, Recording *recording)
{
    Mappings *mappings = g_new(Mappings, 1);
    *mappings = (Mappings){row_reader_open(recording, derived->source, ALL_COLUMNS)};
    return mappings;
}

static void apply_event(Mappings *mappings, const uint64_t *event, RowBuffer *rows)
{
    uint64_t size = event[HEAP_EVENT_SIZE];
    OpenMapping mapping = {event[HEAP_EVENT_ID],
                           {event[HEAP_EVENT_TIME], event[HEAP_EVENT_PROCESS],
                            event[HEAP_EVENT_THREAD], event[HEAP_EVENT_STACK], size, size}};
    if (event[HEAP_EVENT_CHANGE] == HEAP_UNMAP) {
        if (!block_map_take(&mappings->live, MAPPING_WORDS, mapping.id - event[HEAP_EVENT_BACK],
                            &mapping))
            return;
        mapping.row[MAPPING_KEPT] -= MIN(mapping.row[MAPPING_KEPT], size);
    }
    if (mapping.id && mapping.row[MAPPING_KEPT])
        *(OpenMapping *)block_map_put(&mappings->live, MAPPING_WORDS, mapping.id) = mapping;
    else
        row_buffer_append(rows, mapping.row);
}

static bool produce_mappings(void *state, RowBuffer *rows)
{
    Mappings *mappings = state;
    const RowBuffer *events = row_reader_next(mappings->events);
    for (size_t i = 0; events && i < events->count; i++) {
        uint64_t change = events->columns[HEAP_EVENT_CHANGE][i];
        if (change != HEAP_MAP && change != HEAP_UNMAP)
            continue;
        uint64_t event[MAX_COLUMNS] = {0};
        row_buffer_get(events, i, event);
        apply_event(mappings, event, rows);
    }
    size_t at = 0;
    for (const OpenMapping *kept;
         !events && (kept = block_map_next(&mappings->live, MAPPING_WORDS, &at));)
        row_buffer_append(rows, kept->row);
    return events;
}

static void close_mappings(void *state)
{
    Mappings *mappings = state;
    row_reader_close(mappings->events);
    block_map_clear(&mappings->live);
    g_free(mappings);
}

const DerivedTable derived_mappings = {.table = &mappings_table,
                                       .source = &heap_events_table,
                                       .open = open_mappings,
                                       .produce = produce_mappings,
                                       .close = close_mappings};
