/* The rows that one step of the drill-down has. */
#pragma once

#include "views/code/code_finder.h"
#include "views/code/drill_path.h"

/* What becomes a row. */
typedef struct DrillItem {
    uint64_t weight;
    const char *name;
    uint64_t order;            /* of a line or an instruction */
    const DrillEntry *entries; /* NULL if nothing is below it */
    size_t count;
} DrillItem;

/* Some entries that agree in their names above `level`. */
typedef struct Branch {
    const DrillEntry *entries;
    size_t count;
    DrillLevel level;
    uint64_t weight;
} Branch;

/* Returns an array of DrillItem, in no useful order. `text` holds the names that have to be made. */
GArray *drill_items(Branch branch, CodeFinder *code, const FrameStyle *style, GStringChunk *text);

/* Returns the entry's line of source without its indentation, or "". See source_finder_line. */
const char *drill_source(SourceFinder *sources, const DrillEntry *entry);
