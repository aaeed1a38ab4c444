/* The body of the records about garbage collection. */
#pragma once

#include <stdint.h>

enum { GC_UNKNOWN = -1, MAX_GC_TEXT_BYTES = 255 };

/* Two strings follow: the collector and the cause, or a phase's name and an empty one. */
typedef struct GcRecord {
    uint64_t ago_ns;    /* how long before the record it happened */
    int64_t heap_bytes; /* in use, or GC_UNKNOWN */
    int32_t generation; /* or GC_UNKNOWN */
    uint32_t is_unfinished;
} GcRecord;
