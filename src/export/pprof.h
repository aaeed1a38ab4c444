/* What the two files of the pprof format share. A profile's fields may come in any order, so each is
 * written as soon as it is known. */
#pragma once

#include "export/core/catalog.h"
#include "pprof/fields.h"
#include "query/query.h"

#include <zlib.h>

typedef struct Pprof {
    gzFile file;
    Catalog *catalog;
    GHashTable *string_ids; /* each is 1 too high */
    GByteArray *message;    /* a field of the profile, while it is being built */
    GByteArray *inner;      /* a field of that */
} Pprof;

/* Each appends a field to a message. A number that is 0 is left out. `inner` is emptied. */
void pprof_put_number(GByteArray *message, unsigned field, uint64_t value);
void pprof_put_inner(GByteArray *message, unsigned field, GByteArray *inner);

/* Writes the message as a field of the profile, and empties it. */
void pprof_write(Pprof *pprof, unsigned field);

/* Returns the index of a string, and writes it if it is new. */
uint64_t pprof_string(Pprof *pprof, const char *text);

/* Writes the samples of all metrics in one recording. */
void pprof_write_samples(Pprof *pprof, const Query *query, const GPtrArray *metrics,
                         Recording *recording);
