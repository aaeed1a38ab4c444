/* A recording opened for reading. Opening checks every chunk and loads schemas and strings; rows
 * stay on disk until a RowReader streams them. One thread at a time. */
#pragma once

#include "format/chunk_file.h"
#include "tables/schema.h"
#include "util/progress.h"

/* Ids in a dictionary may skip, where chunks were lost, by this many in all. */
enum { MAX_MISSING_IDS = 1 << 22 };

typedef struct StoredTable {
    Table *table;
    GArray *chunks; /* of Chunk, in the order of the file */
    uint64_t row_count;
} StoredTable;

typedef struct Recording {
    char *path;
    char *origin; /* the path that it had before any merge */
    ChunkFile *file;
    Progress *progress;
    bool is_complete;    /* the recorder finished it */
    uint64_t start_time; /* the header's, or that of an earlier file of its run; see runs_join */
    uint64_t end_time;   /* the latest time that it covers */
    GPtrArray *tables;   /* of StoredTable, in the order of their declaration */
    GPtrArray *strings;  /* by id; NULL where lost */
    GPtrArray *warnings; /* what reading has found so far; the recorder's own are in a table */
    GStringChunk *text;
    struct StackDictionary *stacks; /* see stack_dictionary.h */
    GData *caches;           /* what readers have worked out from it, by name; freed with it */
    struct Indexer *indexer; /* while more of the file may be indexed */
} Recording;

/* `progress` may be NULL, and must outlive the recording. */
Recording *recording_open(const char *path, Progress *progress, GError **error);

/* For a file that this process has just written, which needs no check for damage. It goes by `fd`,
 * since `path` may lead to another's by now. Returns NULL on failure, as for an `fd` of -1. */
Recording *recording_open_own(int fd, const char *path);

/* As recording_open, for a file that is open. It takes the file over. */
Recording *recording_adopt(ChunkFile *file, const char *path, Progress *progress);

/* The steps of recording_adopt, for a file that grows. The second goes on to the first watermark at
 * or after `time`, and the third adds the warnings of what could not be read. */
Recording *recording_begin(ChunkFile *file, const char *path);
void recording_index_until(Recording *recording, uint64_t time);
void recording_end_index(Recording *recording);

void recording_close(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_close)

/* The time from which filters, views and SQL count. */
static inline uint64_t recording_start(const Recording *recording)
{
    return recording->start_time;
}

/* Returns NULL if the file has no such table. */
const StoredTable *recording_table(const Recording *recording, const char *name);

/* Returns "[unknown]" for an id that was lost. The text lives as long as the recording. */
const char *recording_string(const Recording *recording, uint64_t id);

/* Adds to `warnings`, unless the same text is there. */
void recording_warn(Recording *recording, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns the table that `make` gives, which is made once and lives as long as the recording. */
GHashTable *recording_cached_table(Recording *recording, const char *name,
                                   GHashTable *(*make)(Recording *));
