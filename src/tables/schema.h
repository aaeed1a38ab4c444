/* The declaration of a table: its name, its typed and documented columns, and its shape. */
#pragma once

#include "base/cursor.h"
#include "tables/shape.h"

#include <glib.h>

enum { MAX_COLUMNS = 64, MAX_TABLES = 65535, MAX_ENUM_STATES = 65536 };

/* The names of kymo's own tables start with this, and those of a program's events do not. */
#define BUILT_IN_PREFIX "kymo_"

/* In memory every value is a uint64_t. The numbers are part of the file format. */
typedef enum ColumnType {
    COLUMN_BOOL = 0,
    COLUMN_I32 = 1, /* sign-extended */
    COLUMN_U32 = 2,
    COLUMN_I64 = 3,
    COLUMN_U64 = 4,
    COLUMN_F64 = 5,    /* the bits of the double */
    COLUMN_STRING = 6, /* an id in the string dictionary */
    COLUMN_ENUM = 7,   /* an index into the column's states */
    COLUMN_ADDRESS = 8,
    COLUMN_TIME = 9, /* CLOCK_MONOTONIC nanoseconds */
    COLUMN_DURATION = 10,
    COLUMN_STACK = 11, /* an id in kymo_stacks; 0 is the empty stack */
    COLUMN_TYPE_COUNT,
} ColumnType;

typedef struct EnumState {
    const char *name;
    const char *doc;
} EnumState;

typedef struct Column {
    const char *name;
    ColumnType type;
    const char *unit; /* "ns", "bytes" or "" */
    const char *doc;
    const EnumState *states;
    size_t state_count;
} Column;

#define COLUMN_BIT(index) (1ULL << (index))

/* For a table whose rows say how things are from then on. A file that starts in the middle of a run
 * repeats the last row of each key, unless that is an end or its process has ended. It also repeats
 * dictionaries, and tables that have no time. */
typedef struct Lasting {
    uint64_t key_columns; /* a COLUMN_BIT for each */
    int end_column;
    uint64_t end_states; /* 1 << value, for each value of that column that is an end */
} Lasting;

/* If the first column is of type time, it is the time of the row. */
typedef struct Table {
    const char *name;
    const char *doc;
    const Column *columns;
    size_t column_count;
    bool is_dictionary; /* other rows refer to its rows, so it is written before them */

    /* The rest is not stored in the file. A table that is read from one gets its shape by name. */
    RowShape shape;
    const Lasting *lasting; /* or NULL */
    bool ignores_pause;     /* see writer_pause */
} Table;

/* Fills an array member and its count in an initializer. */
#define WITH_COUNT(array) (array), G_N_ELEMENTS(array)

/* Returns the index of a column, or -1. */
int table_column(const Table *table, const char *name);

/* Returns the index of the column "stack", or else of the first that holds stacks, or -1. */
int table_stack_column(const Table *table);

/* Returns the index of the length of its spans, or else of the column "duration", or -1. */
int table_duration_column(const Table *table);

bool table_has_time(const Table *table);

/* Returns its name without BUILT_IN_PREFIX. */
const char *table_short_name(const Table *table);

/* Returns the name of an enum's state, or "?" for a value that has none. */
const char *column_state_name(const Column *column, uint64_t value);

const char *column_type_name(ColumnType type);

void table_encode(const Table *table, GByteArray *out);

/* Returns NULL if the bytes are malformed. The table's text is interned in `text`. */
Table *table_decode(Cursor *cursor, GStringChunk *text);

/* Frees what table_decode returned. */
void table_free(Table *table);
