/* The rows that one step of the drill-down has. */
#pragma once

#include "views/code/code_finder.h"
#include "views/code/drill_path.h"

/* What becomes a row. */
typedef struct Item {
    uint64_t weight;
    const char *name;
    uint64_t order;       /* of a line or an instruction */
    const Entry *entries; /* NULL if nothing is below it */
    size_t count;
} Item;

/* Some entries that agree in their names above `level`. */
typedef struct Branch {
    const Entry *entries;
    size_t count;
    Level level;
    uint64_t weight;
} Branch;

/* Returns an array of Item, in no useful order. `text` holds the names that have to be made. */
GArray *drill_items(Branch branch, CodeFinder *code, const FrameStyle *style, GStringChunk *text);

/* Returns the entry's line of source without its indentation, or "". See source_finder_line. */
const char *drill_source(SourceFinder *sources, const Entry *entry);
