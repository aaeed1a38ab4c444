/* Numbers the distinct sets of labels among some facts, from 0. */
#pragma once

#include "analysis/facts/facts.h"
#include "util/id_map.h"

typedef struct LabelSet {
    uint64_t labels[MAX_FACT_LABELS];
} LabelSet;

typedef struct LabelSets {
    uint32_t mask; /* the other labels count as 0 */
    GArray *sets;  /* of LabelSet */
    IdMap ids;
} LabelSets;

LabelSets label_sets_new(uint32_t mask);
void label_sets_clear(LabelSets *sets);
uint32_t label_sets_add(LabelSets *sets, const uint64_t *labels);

static inline const uint64_t *label_sets_get(const LabelSets *sets, uint32_t id)
{
    return g_array_index(sets->sets, LabelSet, id).labels;
}
