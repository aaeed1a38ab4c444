/* Finds a set by its hash, and by a count of those that had the same hash before it. */
#include "analysis/facts/fact_labels.h"

LabelSets label_sets_new(uint32_t mask)
{
    return (LabelSets){mask, g_array_new(false, false, sizeof(LabelSet))};
}

void label_sets_clear(LabelSets *sets)
{
    g_array_unref(sets->sets);
    id_map_clear(&sets->ids);
}

uint32_t label_sets_add(LabelSets *sets, const uint64_t *labels)
{
    LabelSet set;
    for (size_t i = 0; i < MAX_FACT_LABELS; i++)
        set.labels[i] = sets->mask & FACT_BIT(i) ? labels[i] : 0;
    uint64_t hash = hash_words(set.labels, MAX_FACT_LABELS, 0);
    for (uint32_t earlier = 0;; earlier++) {
        uint32_t *id = id_map_slot(&sets->ids, hash, earlier);
        if (!*id)
            *id = g_array_append_val(sets->sets, set)->len;
        if (memcmp(label_sets_get(sets, *id - 1), &set, sizeof set) == 0)
            return *id - 1;
    }
}
