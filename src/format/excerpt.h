/* Writes a part of a run as a recording that stands alone: it gets ids of its own, and only the
 * strings, frames and stacks that its rows use. */
#pragma once

#include "format/stack_dictionary.h"
#include "format/writer.h"

typedef struct Excerpt Excerpt;

/* `run` is the diverted writer that the rows come from, and `dictionary` has its stacks.
 * `file` stays the caller's. */
Excerpt *excerpt_new(Writer *file, const Writer *run, const StackDictionary *dictionary);
void excerpt_free(Excerpt *excerpt);

/* Writes the rows, and spoils them. `context` is an Excerpt. */
void excerpt_take(void *context, const Batch *batch);

/* Writes the tables and the names that the run has gained since the last call.
 * Returns how many of the file's native frames have no name yet. */
size_t excerpt_catch_up(Excerpt *excerpt);
