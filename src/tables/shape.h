/* What a table's rows are on a timeline. Columns are given by name, since a file may order them
 * differently. Zeroed memory declares helpers. */
#pragma once

#include <stdbool.h>

typedef enum RowKind {
    ROWS_HELPERS,      /* they serve or repeat other rows, or only feed metrics; none is drawn */
    ROWS_SAMPLES,      /* each stands for a part of a metric, which is drawn in their place */
    ROWS_INSTANTS,     /* each happened at its time */
    ROWS_SPANS,        /* each has a length; those of a thread may overlap */
    ROWS_NESTED_SPANS, /* likewise, but two of a thread overlap only if one is inside the other */
    ROWS_LEVELS,       /* each gives a value that holds until its process's next row of that name */
} RowKind;

enum { MAX_NAMING_COLUMNS = 4 };

/* How a row is named. A string or an enum gives its text, an address the label that the program put
 * on it, and a stack the place of its call. The first of `columns` that gives anything is the name. */
typedef struct RowLabel {
    const char *columns[MAX_NAMING_COLUMNS];
    bool joins;           /* the name lists what all of the columns give */
    const char *fallback; /* the name if none gives anything; NULL: the table's short name */
    const char *object;   /* a string column that says what the row worked on, or NULL */
    /* For stacks that end in a block that the compiler made into a function: returns the name of the
     * function that the block was written in, to be freed, or NULL if `name` does not tell. */
    char *(*function_of_block)(const char *name);
} RowLabel;

/* The few things that a thread can be doing, as a timeline colours them. */
typedef enum StateGroup {
    STATE_GROUP_RUNNING,
    STATE_GROUP_RUNNABLE,
    STATE_GROUP_LOCK,
    STATE_GROUP_IO,
    STATE_GROUP_IDLE,
    STATE_GROUP_OTHER,
} StateGroup;

typedef struct RowShape {
    RowKind kind;
    const char *title; /* of its lane; NULL: the table's short name, in words */
    RowLabel label;

    const char *length; /* the column that says how long a row lasts, or NULL */
    bool ends_at_time;  /* the length lies before the row's time, and not after it */
    const char *summed; /* a bool column: the row is a sum of brief spans; or NULL */
    const char *spread; /* the column that says over how much time such a sum lies, or NULL */

    const char *level;       /* the column that has a level's value */
    const char *first_level; /* stands in for it where a process's first row has 0; or NULL */

    /* For rows that say what their thread was doing: returns the group of a row with this name. */
    StateGroup (*state_group)(const char *name);
    /* The helpers that hold pieces of the spans that have not ended yet, or NULL. */
    const struct Table *pieces;
} RowShape;

static inline bool shape_has_spans(const RowShape *shape)
{
    return shape->kind == ROWS_SPANS || shape->kind == ROWS_NESTED_SPANS;
}
