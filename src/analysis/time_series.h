/* A figure of the user's choice, worked out for one window after another. See docs/watch.md. */
#pragma once

#include "query/filter/formula.h"
#include "query/scan/scan.h"
#include "util/ranking.h"

typedef enum SeriesKind {
    SERIES_SUM,
    SERIES_RATE,
    SERIES_LAST,
    SERIES_PERCENTILE,
    SERIES_SHARE,
    SERIES_BETWEEN,
} SeriesKind;

typedef struct SeriesForm {
    const char *name;
    const char *synopsis;
    const char *doc;
} SeriesForm;

/* By SeriesKind. */
extern const SeriesForm series_forms[SERIES_BETWEEN + 1];

/* A table that feeds a series. */
typedef struct SeriesInput {
    const Expr *name; /* NULL if there is no such input */
    const Table *table;
    Scan *scan; /* of a stored table */
} SeriesInput;

typedef struct TimeSeries {
    char *name;
    const char *unit; /* of what is added up, once that is known */
    SeriesKind kind;
    Formula *formula;
    const Expr *value;     /* or NULL */
    const Expr *condition; /* or NULL */
    double percent;
    uint64_t time_constant_ns;
    SeriesInput inputs[2];

    GArray *ahead;   /* of double: for this window and each later one, its sum or its last value */
    GArray *lengths; /* of Ranking: likewise, for a percentile */
    GArray *edges;   /* the starts and ends of spans that have not been passed */
    int64_t depth;   /* how many spans are open */
    double level; /* the figure of a sum or a last value; otherwise the weighted sum of figures */
    double weight;
} TimeSeries;

/* A window lasts from `start` up to `end`, and those after it are `length_ns` long. */
typedef struct SeriesWindow {
    uint64_t start;
    uint64_t end;
    uint64_t length_ns;
    bool is_last; /* it takes every row that is left */
} SeriesWindow;

/* Reads "[NAME=]FORM(...)". The time constant is for a series that gives none. */
TimeSeries *time_series_parse(const char *text, uint64_t time_constant_ns, GError **error);
void time_series_free(TimeSeries *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimeSeries, time_series_free)

/* Fails if the recording lacks its tables, or if its expressions do not fit them. */
bool time_series_check(const TimeSeries *series, Recording *recording, GError **error);

/* Gives the figure at the end of the next window, or NAN while the recording lacks its table. */
double time_series_advance(TimeSeries *series, Recording *recording, SeriesWindow window,
                           GError **error);

/* Private to the files of series. */
typedef struct SeriesTerms {
    struct Program *program;
    struct Term *value;     /* or NULL */
    struct Term *condition; /* or NULL */
    int length_column;      /* of a span: its duration or its end */
} SeriesTerms;

/* Free the program afterwards, whether it fails or not. */
bool time_series_compile(const TimeSeries *series, Recording *recording, const Table *table,
                         SeriesTerms *terms, GError **error);
