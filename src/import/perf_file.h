/* What a perf.data file says of itself: its events, and the machine that it is from. The layout is
 * that of perf.data-file-format.txt in Linux's tools/perf, for a file or for a pipe. */
#pragma once

#include "import/import.h"
#include "util/id_map.h"

#include <linux/perf_event.h>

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
} PerfEvent;

typedef struct PerfRecord {
    uint32_t type;
    uint16_t flags;
    Cursor body;
} PerfRecord;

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

/* Returns the text of a build id of `size` bytes, or NULL for none. */
const char *perf_file_build_id(PerfFile *file, const uint8_t *bytes, size_t size);
