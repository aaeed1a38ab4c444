/* The names that a program gives its generated code in /tmp/perf-PID.map, one to a line:
 * START SIZE NAME, with the numbers in hex. A later line replaces those that it overlaps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct PerfMapEntry {
    uint64_t start;
    uint64_t end;
    uint32_t serial; /* counts lines from 1, and so tells apart code that reuses an address */
    char name[];
} PerfMapEntry;

typedef struct PerfMap PerfMap;

/* The file need not exist yet. It is ignored while it belongs to someone other than `owner` or
 * root, or was last written before `started_ns` (realtime), by an earlier process with that pid. */
PerfMap *perf_map_new(const char *path, uid_t owner, uint64_t started_ns);
void perf_map_free(PerfMap *map);

/* Has it looked for under another path, unless it is open already. */
void perf_map_move(PerfMap *map, const char *path);

/* Reads the lines that are new, and returns whether there were any. With `is_final`, the program
 * is done, so that a last line without a newline is whole. */
bool perf_map_refresh(PerfMap *map, bool is_final);

/* The entry is valid until the next refresh. */
const PerfMapEntry *perf_map_find(const PerfMap *map, uint64_t address);
