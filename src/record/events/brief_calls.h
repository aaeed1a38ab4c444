/* Sums one thread's calls that are under the threshold, by their function and their length. */
#pragma once

#include "format/writer.h"
#include "util/id_map.h"

/* Zeroed memory is empty. */
typedef struct BriefCalls {
    IdMap positions; /* from 1 */
    GArray *sums;
} BriefCalls;

void brief_calls_add(BriefCalls *calls, uint32_t name, uint64_t start, uint64_t duration_ns,
                     uint64_t self_ns);

/* Writes the rows, and leaves it empty. */
void brief_calls_write(BriefCalls *calls, Writer *writer, uint32_t process, uint32_t thread);
