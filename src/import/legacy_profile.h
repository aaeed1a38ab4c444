/* The formats that came before pprof's protocol buffers, which kymo recognises but does not read. */
#pragma once

#include "base/cursor.h"

typedef struct LegacyFormat {
    const char *description;
    const char *converter; /* a command that takes the program and the file */
} LegacyFormat;

/* Returns NULL for a file in any other format. */
const LegacyFormat *legacy_format_of(Cursor bytes);
