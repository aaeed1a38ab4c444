/* Merges the stacks of any number of recordings into one tree, and folds the frames that the style
 * hides. Its user says what a frame becomes: functions in a call tree, code in an export or a page. */
#pragma once

#include "query/frames/frame_names.h"

/* Appends to `keys` a uint32_t for each node that the frame becomes, outermost first: at least one.
 * It is called once for each frame of a recording, with an id that the recording has. */
typedef void FrameKeys(void *context, Recording *recording, uint32_t frame, GArray *keys);

typedef enum MergeRule {
    MERGE_EQUAL_CALLS, /* no two nodes have the same parent and key */
    MERGE_RECURSION,   /* likewise, and no node has the key of its parent */
    MERGE_NO_CALLS,    /* saves the search, where no two frames have the same key */
} MergeRule;

typedef struct MergedNode {
    uint32_t parent; /* less than the node's own id */
    uint32_t key : 31;
    uint32_t is_inlined : 1; /* in the stack that made it, it came from its parent's frame */
} MergedNode;

typedef struct StackMerger StackMerger;

StackMerger *stack_merger_new(const FrameStyle *style, MergeRule rule, FrameKeys *keys_of,
                              void *context);
void stack_merger_free(StackMerger *merger);

/* Returns the node at which a stack ends, which is never 0. It takes any id: one that the recording
 * lacks is a stack of the frame [unknown]. The recording must outlive the merger. */
uint32_t stack_merger_add(StackMerger *merger, Recording *recording, uint64_t stack);

/* Returns the array of MergedNode, by id, which grows as stacks are added. Node 0 stands above the
 * roots. To keep the array longer than the merger, take a reference. */
GArray *stack_merger_nodes(const StackMerger *merger);
