/* Remembers the function of each stack. */
#include "analysis/facts/leaf_labels.h"

LeafLabels leaf_labels_new(FactSink *sink, bool is_real)
{
    return (LeafLabels){sink, is_real, function_set_new(),
                        g_array_new(false, false, sizeof(LabelSet))};
}

void leaf_labels_clear(LeafLabels *leaves)
{
    function_set_free(leaves->functions);
    g_array_unref(leaves->by_function);
    id_map_clear(&leaves->by_stack);
}

static uint32_t find_function(LeafLabels *leaves, uint64_t stack)
{
    FactSink *sink = leaves->sink;
    Recording *recording = sink->recording;
    const FrameStyle *style = &sink->query->style;
    FrameName name =
        leaves->is_real ? frame_name(&(FrameStyle){0}, recording,
                                     dictionary_stack(recording_stacks(recording), stack)->frame, 0)
                        : frame_innermost(style, recording, stack_leaf(style, recording, stack));
    uint32_t id = function_set_add_name(leaves->functions, recording, &name, GRAIN_FUNCTION);
    if (id == leaves->by_function->len) {
        LabelSet set = {{fact_text(sink, name.function), fact_text(sink, name.image), id + 1}};
        g_array_append_val(leaves->by_function, set);
    }
    return id;
}

void leaf_labels_put(LeafLabels *leaves, Fact *fact)
{
    uint32_t *known = id_map_slot(&leaves->by_stack, fact->stack, leaves->sink->position);
    if (!*known)
        *known = find_function(leaves, fact->stack) + 1;
    memcpy(fact->labels, &g_array_index(leaves->by_function, LabelSet, *known - 1),
           LEAF_LABELS * sizeof *fact->labels);
}
