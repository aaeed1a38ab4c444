/* Turns a profile's labels into columns, but for those that name a process or thread. */
#pragma once

#include "import/import.h"
#include "import/pprof_profile.h"

enum { MAX_LABEL_COLUMNS = MAX_COLUMNS - FIRST_EXTRA_COLUMN };

typedef struct Labels {
    Import *import;
    Profile *profile;
    Column columns[MAX_LABEL_COLUMNS];
    size_t column_count;
    IdMap processes; /* by pid and name */
    IdMap threads;   /* by tid, name and process */
    bool has_dropped;
} Labels;

/* Reads every sample, to find the columns. */
void labels_init(Labels *labels, Import *import, Profile *profile);
void labels_clear(Labels *labels);

/* Fills in the process, the thread and the labels' columns of a zeroed row. */
void labels_read(Labels *labels, Cursor sample, uint64_t row[MAX_COLUMNS]);
