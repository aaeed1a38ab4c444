/* Adds up the calls of each traced function over the run, to tell those that tracing distorts. */
#pragma once

#include "format/writer.h"

typedef struct CallTotal {
    uint64_t count;
    uint64_t total_ns;
} CallTotal;

/* Zeroed memory with a writer is empty. */
typedef struct CallTotals {
    Writer *writer;
    CallTotal *by_name;
    size_t count;
} CallTotals;

/* Private to call_totals_has. */
bool call_totals_grow(CallTotals *totals, uint32_t name);

/* Whether the program has sent the id of a string, which may then be added to. */
static inline bool call_totals_has(CallTotals *totals, uint32_t name)
{
    return name < totals->count || call_totals_grow(totals, name);
}

static inline void call_totals_add(CallTotals *totals, uint32_t name, uint64_t duration_ns)
{
    totals->by_name[name].count++;
    totals->by_name[name].total_ns += duration_ns;
}

/* Warns, and frees its memory. */
void call_totals_finish(CallTotals *totals);
