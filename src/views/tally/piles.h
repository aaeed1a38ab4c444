/* A pile is the facts of one thread that have the same labels. A row is made of piles. */
#pragma once

#include "analysis/facts/fact_labels.h"
#include "util/ranking.h"
#include "views/tally/layout.h"

typedef struct Pile {
    LabelSet set;
    uint32_t owner;
    uint64_t first_start;
    uint64_t last_start;
    Ranking ranked; /* each fact's value, if the layout has percentiles */
    bool is_listed; /* it is one fact */
    uint64_t values[MAX_FACT_VALUES];
} Pile;

/* The piles of one row, and what it may be compared with. */
typedef struct PileRow {
    const Layout *layout;
    const Pile *const *piles;
    size_t count;
    const Pile *whole;  /* all facts */
    GStringChunk *text; /* keeps the texts that rules make */
    Ranking *sorted;    /* empty at first; the caller clears what a percentile leaves there */
} PileRow;

/* For CELL_SINCE_LAST it gives the label. */
Cell piles_evaluate(const PileRow *row, const CellRule *rule);
