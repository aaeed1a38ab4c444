/* Walks each stack down from the last caller that it has seen, and remembers where it ended. */
#include "query/frames/stack_merger.h"

#include "query/frames/hook_frames.h"
#include "util/id_map.h"

typedef struct KeyRange {
    uint32_t first; /* in the merger's keys */
    uint32_t count; /* 0 until the frame is met */
} KeyRange;

/* What the ids of one recording have become. */
typedef struct MergedIds {
    Recording *recording;
    const StackDictionary *dictionary;
    uint32_t *nodes; /* by stack; 0 until it is met */
    KeyRange *frames;
} MergedIds;

struct StackMerger {
    FrameStyle style;
    MergeRule rule;
    FrameKeys *keys_of;
    void *context;
    GArray *nodes;
    IdMap children; /* by parent and key */
    GArray *keys;
    GHashTable *by_recording; /* of MergedIds */
    MergedIds *ids;           /* those of the last recording */
    GArray *unseen;           /* the stacks that a walk has yet to merge */
};

static void free_ids(void *pointer)
{
    MergedIds *ids = pointer;
    g_free(ids->nodes);
    g_free(ids->frames);
    g_free(ids);
}

StackMerger *stack_merger_new(const FrameStyle *style, MergeRule rule, FrameKeys *keys_of,
                              void *context)
{
    StackMerger *merger = g_new(StackMerger, 1);
    *merger = (StackMerger){
        .style = *style,
        .rule = rule,
        .keys_of = keys_of,
        .context = context,
        .nodes = g_array_set_size(g_array_new(false, true, sizeof(MergedNode)), 1),
        .keys = g_array_new(false, false, sizeof(uint32_t)),
        .by_recording = g_hash_table_new_full(NULL, NULL, NULL, free_ids),
        .unseen = g_array_new(false, false, sizeof(uint32_t)),
    };
    return merger;
}

void stack_merger_free(StackMerger *merger)
{
    g_array_unref(merger->nodes);
    id_map_clear(&merger->children);
    g_array_unref(merger->keys);
    g_hash_table_unref(merger->by_recording);
    g_array_unref(merger->unseen);
    g_free(merger);
}

GArray *stack_merger_nodes(const StackMerger *merger)
{
    return merger->nodes;
}

static MergedIds *ids_of(StackMerger *merger, Recording *recording)
{
    MergedIds *ids = g_hash_table_lookup(merger->by_recording, recording);
    if (!ids) {
        const StackDictionary *dictionary = recording_stacks(recording);
        ids = g_new(MergedIds, 1);
        *ids = (MergedIds){recording, dictionary, g_new0(uint32_t, dictionary->stacks->len),
                           g_new0(KeyRange, dictionary->frames->len)};
        g_hash_table_insert(merger->by_recording, recording, ids);
    }
    return ids;
}

static uint32_t descend(StackMerger *merger, uint32_t node, uint32_t frame)
{
    MergedIds *ids = merger->ids;
    frame = frame < ids->dictionary->frames->len ? frame : 0;
    KeyRange *range = &ids->frames[frame];
    if (!range->count) {
        range->first = merger->keys->len;
        merger->keys_of(merger->context, ids->recording, frame, merger->keys);
        range->count = merger->keys->len - range->first;
    }
    for (uint32_t i = 0; i < range->count; i++) {
        uint32_t key = g_array_index(merger->keys, uint32_t, range->first + i);
        if (node && merger->rule == MERGE_RECURSION &&
            g_array_index(merger->nodes, MergedNode, node).key == key)
            continue;
        uint32_t *child = merger->rule == MERGE_NO_CALLS
                              ? &(uint32_t){0}
                              : id_map_slot(&merger->children, node, key);
        if (!*child)
            *child =
                g_array_append_vals(merger->nodes, &(MergedNode){node, key, i > 0}, 1)->len - 1;
        node = *child;
    }
    return node;
}

uint32_t stack_merger_add(StackMerger *merger, Recording *recording, uint64_t stack)
{
    if (!merger->ids || merger->ids->recording != recording)
        merger->ids = ids_of(merger, recording);
    const StackDictionary *dictionary = merger->ids->dictionary;
    uint32_t *known = merger->ids->nodes;
    uint32_t at = stack < dictionary->stacks->len ? (uint32_t)stack : 0;
    if (known[at])
        return known[at];
    GArray *unseen = merger->unseen;
    uint32_t parent = stack_caller(recording, at);
    for (; parent && !known[parent]; parent = stack_caller(recording, at)) {
        g_array_append_val(unseen, at);
        at = parent;
    }
    for (uint32_t node = parent ? known[parent] : 0;;) {
        if (!node || !stack_is_folded(&merger->style, recording, at))
            node = descend(merger, node, dictionary_stack(dictionary, at)->frame);
        known[at] = node;
        if (!unseen->len)
            return node;
        at = g_array_index(unseen, uint32_t, unseen->len - 1);
        g_array_set_size(unseen, unseen->len - 1);
    }
}
