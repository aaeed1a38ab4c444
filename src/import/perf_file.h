/* What a perf.data file says of itself: its events, and the machine that it is from. The layout is
 * that of perf.data-file-format.txt in Linux's tools/perf, for a file or for a pipe. */
#pragma once

#include "import/import.h"
#include "perf/record.h"
#include "util/id_map.h"

/* Records that perf writes itself. */
enum {
    PERF_TOOL_ATTR = 64,
    PERF_TOOL_TRACING_DATA = 66,
    PERF_TOOL_BUILD_ID = 67,
    PERF_TOOL_FINISHED_ROUND = 68,
    PERF_TOOL_AUXTRACE = 71,
    PERF_TOOL_FEATURE = 80,
    PERF_TOOL_COMPRESSED = 81,
    PERF_TOOL_COMPRESSED_2 = 83,
};

typedef struct PerfEvent {
    struct perf_event_attr attr;
    const char *name;       /* or NULL */
    ImportedMetric *metric; /* NULL for one that only tracks mappings */
    ImportedMetric *sum;    /* of this event over each kind of core, or NULL if there is one kind */
} PerfEvent;

/* Text is NULL where the file does not say. */
typedef struct PerfFile {
    Cursor data;
    bool is_cut;
    GArray *events;
    IdMap event_numbers;   /* by the id in a record; each is 1 above the index */
    GHashTable *build_ids; /* in hex, by path */
    GStringChunk *text;
    const char *host;
    const char *release;
    const char *architecture;
    const char *command;
    uint64_t sampled_ns;  /* from the first sample to the last */
    uint64_t realtime_ns; /* of the start, or 0 */
} PerfFile;

/* Clear it whether or not this fails. */
bool perf_file_open(PerfFile *file, const Input *input, GError **error);
void perf_file_clear(PerfFile *file);

/* Returns false, and leaves `data` as it is, unless a whole record is next. */
bool perf_next_record(Cursor *data, PerfRecord *record);

/* Returns the event of an id, or NULL. */
PerfEvent *perf_file_event(const PerfFile *file, uint64_t id);

/* Returns the event that a record is of; NULL only for a sample with an id that is unknown. */
PerfEvent *perf_file_event_of(const PerfFile *file, const PerfRecord *record);
