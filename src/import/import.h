/* An import that is under way, and what the readers of all formats do with it. */
#pragma once

#include "import/importer.h"
#include "import/input.h"
#include "stacks/resolver.h"
#include "tables/cpu.h"

/* Every imported table starts with the columns of samples_table, up to its weight. */
enum { FIRST_EXTRA_COLUMN = SAMPLE_WEIGHT + 1, MAX_IMPORTED_METRICS = 1024 };

typedef struct ImportedMetric {
    const char *name;
    Table table;
    Column columns[MAX_COLUMNS];
    TableWriter *rows;
} ImportedMetric;

typedef struct Import {
    Input input;
    const ImportOptions *options;
    int fd;

    /* These come with import_begin. */
    Writer *writer;
    Resolver *resolver;
    StackWriter *stacks;
    uint64_t start_time;
    uint64_t end_time;
    GPtrArray *metrics;
    const ImportedMetric *default_metric; /* or NULL for cpu, if there is that, or else the first */
    GStringChunk *text;
} Import;

/* Starts the recording. `host` may be NULL. */
void import_begin(Import *import, const char *format, const char *host, uint64_t realtime_ns);

/* Declares the table of a metric, under a name that no other has. "cpu" in "ns" is samples_table. */
ImportedMetric *import_add_metric(Import *import, const char *name, const char *unit,
                                  const Column *extra_columns, size_t extra_count);

/* Returns the frame of a function that is known only by its name. */
uint32_t import_named_frame(Import *import, const char *name);

/* Maps a file, looking for it under --root, in perf's cache and at its path. The event needs no
 * time, and its inode may be 0. */
void import_map(Import *import, AddressSpace *space, MapEvent event);

/* Returns the path of a file in perf's cache of build ids, or NULL. Free it with g_free. */
char *import_find_cached(const char *build_id, const char *kind);

bool import_perf(Import *import, GError **error);
bool import_pprof(Import *import, GError **error);
bool import_folded(Import *import, GError **error);
