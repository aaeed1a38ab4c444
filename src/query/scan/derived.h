/* Tables that are not stored, but made from stored ones in one streaming pass. */
#pragma once

#include "query/scan/scan.h"

typedef struct DerivedTable DerivedTable;

struct DerivedTable {
    const Table *table;
    const Table *source; /* a recording has the derived table if it has this one */
    void *(*open)(const DerivedTable *derived, Recording *recording);
    /* Appends the next rows, perhaps none. Returns false once it has appended the last. */
    bool (*produce)(void *state, RowBuffer *rows);
    void (*close)(void *state);
    /* A table that has this is an analysis, and no part of the data: it is read only by name. It adds what the
     * recording lacks for it, as strings to be freed. */
    void (*add_caveats)(Recording *recording, GPtrArray *caveats);
};

/* Takes over `state`, which the table's own code has opened. */
Scan *scan_open_derived(const DerivedTable *derived, void *state);
