/* The bytes of a file or pipe to import, unpacked if gzip packed them. */
#pragma once

#include "base/cursor.h"

#include <glib.h>

#define MAX_UNPACKED_BYTES (1ULL << 30)

typedef struct Input {
    const char *name;
    GMappedFile *file;
    Cursor bytes;
    uint64_t modified_ns; /* since 1970 */
    bool is_cut;          /* gzip found that its end is missing */
    uint64_t released_bytes;
} Input;

/* "-" is standard input. */
bool input_open(Input *input, const char *path, GError **error);
void input_close(Input *input);

/* Lets go of the memory that the bytes before `at` take. They can still be read. */
void input_release(Input *input, const uint8_t *at);
