/* What a program tells of a piece of code that it has generated. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct LineStart {
    uint32_t offset;
    uint32_t line;
    const char *file; /* NULL for the code's own; otherwise it outlives the code */
} LineStart;

typedef struct CodeNames {
    uint64_t start;
    uint64_t size;
    const char *function;
    const char *file; /* or NULL */
    GArray *lines;    /* of LineStart, in order of offset; or NULL */
} CodeNames;
