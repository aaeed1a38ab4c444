/* Gives each row of a table the text by which the timeline and the page's tables know it. */
#pragma once

#include "format/row_buffer.h"
#include "page/payload.h"

typedef struct Labels Labels;

/* `table` is as the recording declares it. Adds the columns that it reads to `wanted`. */
Labels *labels_new(Payload *payload, Recording *recording, const Table *table, uint64_t *wanted);
void labels_free(Labels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Labels, labels_free)

/* Returns an index into the payload's texts. */
uint32_t labels_at(Labels *labels, const RowBuffer *rows, size_t row);

/* Returns a heading for a column of the table's labels. */
const char *labels_heading(const Table *table);
