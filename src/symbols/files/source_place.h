/* Where in the source a piece of code comes from. */
#pragma once

#include <stdint.h>

enum { MAX_INLINE_DEPTH = 256 };

/* Any text may be NULL. It lives as long as what gave it. */
typedef struct SourcePlace {
    const char *name;  /* the linker name, or else the name with its scopes */
    uint64_t own_code; /* for want of a linker name: where a symbol may give one, or 0 */
    const char *declared_in;
    const char *file;
    const char *unit;
    uint32_t line;
} SourcePlace;
