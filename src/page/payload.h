/* The data in a page: a JSON document, with its long columns of numbers packed after it.
 * web/src/data/payload.ts reads it, and states the shape of the document. */
#pragma once

#include "format/recording.h"

#include <jansson.h>

typedef struct Payload {
    json_t *document;
    json_t *texts;
    GHashTable *text_ids;
    GByteArray *planes;
} Payload;

Payload *payload_new(void);
void payload_free(Payload *payload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Payload, payload_free)

/* Takes any bytes, and returns the index of their printable form in the texts. 0 is "". */
uint32_t payload_text(Payload *payload, const char *text);

/* Returns the printable form of any bytes as a JSON string. NULL gives "". */
json_t *json_printable(const char *text);

/* Likewise, for an array of strings. */
json_t *json_printables(const GPtrArray *texts);

/* Rows of numbers, as they are gathered for payload_pack. */
GArray *number_rows_new(size_t column_count);

static inline uint64_t *number_row(const GArray *rows, size_t row)
{
    return (uint64_t *)(void *)(rows->data + row * g_array_get_element_size((GArray *)rows));
}

/* Packs one column of the rows, and returns the JSON that finds it. */
json_t *payload_pack(Payload *payload, const GArray *rows, size_t column);

/* Packs the first columns into an object. `names` ends with NULL. */
json_t *payload_pack_named(Payload *payload, const GArray *rows, const char *const *names);

/* Returns it all, deflated and in base 64. Free it with g_free. */
char *payload_encode(Payload *payload);
