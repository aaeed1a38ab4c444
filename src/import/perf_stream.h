/* Gives the kernel's records in a perf.data file, unpacked and in order of time. */
#pragma once

#include "import/perf_file.h"

typedef void PerfTaker(void *context, const PerfRecord *record, uint64_t time);

typedef struct PerfStreamEnd {
    uint64_t unread_bytes; /* of the file, from where it is cut or damaged */
    bool has_trace;        /* it has a processor's trace, which is passed over */
} PerfStreamEnd;

PerfStreamEnd perf_stream_read(Import *import, const PerfFile *file, PerfTaker *take,
                               void *context);
