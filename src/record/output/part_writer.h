/* Writes a part of a run as a recording that stands alone: it gets ids of its own, and only the
 * strings, frames and stacks that its rows use. */
#pragma once

#include "format/stack_dictionary.h"
#include "format/writer.h"

typedef struct PartWriter PartWriter;

/* `run` is the diverted writer that the rows come from, and `dictionary` has its stacks.
 * `file` stays the caller's. */
PartWriter *part_writer_new(Writer *file, const Writer *run, const StackDictionary *dictionary);
void part_writer_free(PartWriter *part_writer);

/* Writes the rows, and modifies `batch` in place. `context` is a PartWriter. */
void part_writer_take(void *context, const Batch *batch);

/* Writes the tables and the names that the run has gained since the last call.
 * Returns how many of the file's native frames have no name yet. */
size_t part_writer_catch_up(PartWriter *part_writer);
