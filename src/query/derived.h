/* Tables that are not stored, but made from stored ones in one streaming pass. */
#pragma once

#include "format/row_reader.h"

typedef struct DerivedTable DerivedTable;

struct DerivedTable {
    const Table *table;
    const Table *source; /* a recording has the derived table if it has this one */
    void *(*open)(const DerivedTable *derived, Recording *recording);
    /* Appends the next rows, perhaps none. Returns false once it has appended the last. */
    bool (*produce)(void *state, RowBuffer *rows);
    void (*close)(void *state);
};

/* It ends with NULL. To add a table, write its file and list it in derived.c. */
extern const DerivedTable *const all_derived_tables[];
