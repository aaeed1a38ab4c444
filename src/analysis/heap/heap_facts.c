/* Labels each block with its allocator and its size. */
#include "analysis/heap/heap_facts.h"

#include "analysis/size_class.h"
#include "tables/heap_blocks.h"
#include "util/units.h"

#include <math.h>

static void put_weight(Fact *fact, BlockGroup group, bool counts, uint64_t count, uint64_t bytes)
{
    fact->values[group] = counts ? count : 0;
    fact->values[group + 1] = counts ? bytes : 0;
}

/* There may be hundreds of millions, so it reads whole columns. */
static void add_blocks(FactSink *sink, LeafLabels *leaves, const uint64_t *size_names)
{
    ExtentColumns extents = extent_columns_of(sink->recording, &heap_blocks_table, &(uint64_t){0});
    g_autoptr(Scan) scan =
        query_scan(sink->query, sink->recording, &heap_blocks_table, ALL_COLUMNS);
    Fact fact = {0};
    for (const RowBuffer *rows; (rows = scan_next(scan));) {
        uint64_t *const *columns = rows->columns;
        for (size_t i = 0; i < rows->count; i++) {
            fact.extent = extent_at(&extents, rows, i);
            fact.process = columns[BLOCK_PROCESS][i];
            fact.thread = columns[BLOCK_THREAD][i];
            fact.stack = columns[BLOCK_STACK][i];
            leaf_labels_put(leaves, &fact);
            int size_class = size_class_of(columns[BLOCK_SIZE][i]);
            fact.labels[HEAPED_SIZE_NAME] = size_names[size_class];
            fact.labels[HEAPED_SIZE_CLASS] = (uint64_t)size_class;
            uint64_t count = columns[BLOCK_COUNT][i];
            uint64_t bytes = columns[BLOCK_BYTES][i];
            uint64_t fate = columns[BLOCK_FATE][i];
            put_weight(&fact, GROUP_ALLOCATED, true, count, bytes);
            put_weight(&fact, GROUP_LEAKED, fate == FATE_LEAKED, count, bytes);
            put_weight(&fact, GROUP_TEMPORARY, fate == FATE_TEMPORARY, count, bytes);
            fact_add(sink, &fact);
        }
    }
}

static void add_mappings(FactSink *sink)
{
    g_autoptr(FactRows) mappings = fact_rows_open(sink, sink->query, &mappings_table);
    const uint64_t *row = mappings->row;
    while (fact_rows_next(mappings)) {
        put_weight(&mappings->fact, GROUP_MAPPED, true, 1, row[MAPPING_SIZE]);
        put_weight(&mappings->fact, GROUP_KEPT_MAPPED, row[MAPPING_KEPT], 1, row[MAPPING_KEPT]);
        fact_add(sink, &mappings->fact);
    }
}

static void gather(FactSink *sink)
{
    uint64_t size_names[SIZE_CLASSES];
    for (int i = 0; i < SIZE_CLASSES; i++) {
        g_autofree char *name =
            g_strconcat("up to ", format_amount(ldexp(1, i), "bytes").text, NULL);
        size_names[i] = fact_text(sink, name);
    }
    LeafLabels leaves = leaf_labels_new(sink, true);
    while (facts_next_recording(sink)) {
        add_blocks(sink, &leaves, size_names);
        add_mappings(sink);
    }
    leaf_labels_clear(&leaves);
}

const FactKind heap_facts = {
    .gather = gather,
    .label_count = HEAPED_LABELS,
    .text_labels = FACT_BIT(LEAF_FUNCTION) | FACT_BIT(LEAF_IMAGE) | FACT_BIT(HEAPED_SIZE_NAME),
    .value_count = GROUP_VALUES,
};
