/* A recording that is read one watermark at a time, while it is written or afterwards.
 * What a reader sees at each step depends on the file alone, and never on when it was read. */
#pragma once

#include "format/row_reader.h"

enum { DICTIONARY_TABLES = 4 };

typedef struct Growing {
    Recording *recording; /* knows the chunks that have been passed */
    RowReader *dictionary_readers[DICTIONARY_TABLES];
} Growing;

bool growing_open(Growing *growing, const char *path, GError **error);
void growing_close(Growing *growing);

/* Reads on until no row before `time` can still come. Returns false if the file stops short of that
 * for now. Whatever was cached from the recording is dropped, but scans of stored tables go on. */
bool growing_read_until(Growing *growing, uint64_t time);

/* Whether the file has stood still for some seconds, and no process is known to be writing it. */
bool growing_is_abandoned(const Growing *growing);
