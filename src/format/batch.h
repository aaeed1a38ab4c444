/* Rows on their way from a run to one of its files. Their ids are the run's, not yet a file's. */
#pragma once

#include "format/row_buffer.h"
#include "format/string_set.h"

/* Marks the id of a string in `brief`. */
#define BRIEF_STRING (1U << 31)

typedef struct Batch {
    const Table *table;
    RowBuffer *rows; /* in the order of time; whoever takes them last may spoil them */
    bool is_bulk;
    const StringSet *strings; /* those that last for the whole run */
    StringSet *brief;
} Batch;

static inline const char *batch_text(const Batch *batch, uint64_t id)
{
    return string_set_text(id & BRIEF_STRING ? batch->brief : batch->strings, id & ~BRIEF_STRING);
}

/* Takes what a writer would have put in a file, and in the same order. */
typedef struct RowSink {
    void (*take_rows)(void *context, const Batch *batch);
    /* Ends a flush. No later batch has the same `brief`. */
    void (*take_watermark)(void *context, uint64_t watermark, const StringSet *brief);
    void *context;
} RowSink;
