/* The memory that a process has mapped, as ranges that each belong to one call of mmap. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef GTree MappedRanges;

/* Free it with g_tree_unref. */
MappedRanges *mapped_ranges_new(void);

/* The range must be free. */
void mapped_ranges_add(MappedRanges *ranges, uint64_t start, uint64_t end, uint64_t id);

/* Removes the last stretch between `start` and `end` that belongs to a single mapping. Returns its
 * size and gives that mapping's id, or returns 0 if nothing there is mapped. */
uint64_t mapped_ranges_cut(MappedRanges *ranges, uint64_t start, uint64_t end, uint64_t *id);
