/* Heap blocks and mappings, each at the moment when it was made. */
#pragma once

#include "analysis/facts/leaf_labels.h"

/* A block has the function that called the allocator, and then these. A mapping has no labels. */
enum { HEAPED_SIZE_NAME = LEAF_LABELS, HEAPED_SIZE_CLASS, HEAPED_LABELS };

/* Each has two values: a count, and then its bytes. */
typedef enum BlockGroup {
    GROUP_ALLOCATED = 0,
    GROUP_LEAKED = 2,
    GROUP_TEMPORARY = 4,
    GROUP_MAPPED = 6,
    GROUP_KEPT_MAPPED = 8,
    GROUP_VALUES = 10,
} BlockGroup;

extern const FactKind heap_facts;
