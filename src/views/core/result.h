/* The table that a view produces and a renderer shows. Numbers are in base units. */
#pragma once

#include "tables/schema.h"

typedef enum CellType { CELL_TEXT, CELL_INTEGER, CELL_REAL, CELL_BOOL, CELL_NULL } CellType;

/* How a column looks in text. CSV and JSON show every column plainly. */
typedef enum ColumnLook {
    LOOK_SHARE = 1, /* with its percentage of the whole */
    LOOK_BAR = 2,   /* and with a bar */
    LOOK_DEPTH = 4, /* not shown, but makes the first text column a tree */
    LOOK_MINOR = 8, /* dimmed, and the first to be narrowed */
    LOOK_HIDDEN = 16,
    LOOK_FRACTION = 32, /* a real number, as a percentage */
    LOOK_SIGNED = 64,   /* with + or - */
    LOOK_SPARSE = 128,  /* blank for zero, and a mark for true */
    LOOK_HEX = 256,
    LOOK_SECTION = 512,   /* not a column, but a heading wherever its text changes */
    LOOK_IN_PLACE = 1024, /* among the shares, in the order of the columns, whatever its type */
    LOOK_TAIL = 2048,     /* a path, without its folder */
    LOOK_EXACT = 4096,    /* a time, with all of its digits */
    LOOK_KEY = 8192,      /* it says what the row is about, although it has a unit */
    LOOK_COUNTS = 16384,  /* "LABEL=COUNT; LABEL=COUNT", which in JSON is an object */
    LOOK_FIRM = 32768,    /* its amount stays beside its share, where others go for want of room */
    LOOK_PROSE = 65536,   /* a sentence, which a page wraps and does not cut */
} ColumnLook;

/* The name and the unit must outlive the result. */
typedef struct ResultColumn {
    const char *name;
    CellType type;
    const char *unit; /* "ns", "bytes", "" for a count, or NULL for a plain number, such as an id */
    ColumnLook look;
    uint64_t whole; /* if not 0, it stands in for the result's */
} ResultColumn;

typedef union Cell {
    const char *text;
    int64_t integer; /* also for CELL_BOOL */
    double real;
} Cell;

typedef struct Result {
    char *title;
    ResultColumn *columns;
    size_t column_count;
    GArray *cells;    /* row after row */
    uint64_t whole;   /* what shares are shares of */
    GPtrArray *notes; /* lines that help to read the table, for text alone */
    GPtrArray *warnings;
    GStringChunk *text;
    GByteArray *cell_types; /* NULL unless cells have types of their own */
    bool stretches_bars;    /* the largest fills its width */
} Result;

Result *result_new(const ResultColumn *columns, size_t column_count);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

/* `cells` has one for each column. Text is copied. */
void result_add_row(Result *result, const Cell *cells);

/* For a table whose cells differ from their columns in type. All of its rows are added so. */
void result_add_mixed_row(Result *result, const Cell *cells, const CellType *types);

void result_add_note(Result *result, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline Cell cell_text(const char *text)
{
    return (Cell){.text = text};
}

static inline Cell cell_count(uint64_t count)
{
    return (Cell){.integer = (int64_t)count};
}

static inline size_t result_row_count(const Result *result)
{
    return result->column_count ? result->cells->len / result->column_count : 0;
}

static inline const Cell *result_row(const Result *result, size_t row)
{
    return &g_array_index(result->cells, Cell, row * result->column_count);
}

static inline CellType result_cell_type(const Result *result, size_t row, size_t column)
{
    return result->cell_types ? result->cell_types->data[row * result->column_count + column]
                              : result->columns[column].type;
}

/* Adds those of another result's notes and warnings that it lacks. */
void result_take_remarks(Result *result, const Result *other);

/* Returns the index of the first column that has this look, or -1. */
int result_column_with(const Result *result, ColumnLook look);

/* Numbers go from the largest down, and text from A up. */
int result_compare_cells(CellType type, Cell left, Cell right);

/* Not for mixed rows. Sorts in that order, by the given columns in turn. */
void result_sort(Result *result, const size_t *keys, size_t key_count);
