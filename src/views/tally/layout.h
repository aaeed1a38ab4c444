/* A layout declares how a view groups its facts, and what each cell of a row adds up. It is data: tally.h
 * evaluates it for `kymo report`, and web/src/data/tally.ts for a selection in the page. */
#pragma once

#include "analysis/facts/facts.h"
#include "views/core/result.h"

enum { MAX_LAYOUT_COLUMNS = 28, MAX_LAYOUT_PARTS = 18, MAX_ORDERINGS = 4, MAX_TITLE_FIGURES = 5 };

/* How a cell comes from the facts of its row. Where two texts tie, the first from A up wins. */
typedef enum RuleOfCell {
    CELL_AS_USUAL, /* in a part: by the column's own rule. In a column: 0, or "" */
    CELL_FIXED,    /* `text`; or `label` as a number */
    CELL_LABEL,    /* a label that the facts have in common */
    CELL_SUM,      /* of a value */
    CELL_IS_ZERO,  /* whether that sum is 0 */
    CELL_LARGEST,  /* of a peak value */
    CELL_PERCENTILE, /* of a peak value, by nearest rank; each fact counts as often as its `counted` value says */
    CELL_RATIO,    /* the sum of a value over that of `other`, or 0 */
    CELL_SHARE,    /* likewise, but `other` is summed over all facts; at most 1 */
    CELL_HEAVIEST, /* the text of a label that has the largest sum of a value */
    CELL_SHARES,   /* the three heaviest that have over 1%, as in "futex 62%, sleep 38%" */
    CELL_EARLIEST, /* the label of the fact that began first */
    CELL_LATEST,   /* of the last to begin that has one */
    CELL_THREADS,  /* how many threads have facts */
    CELL_THREAD_SUM, /* the largest of their sums of a value, divided by the label `other` unless that is -1 */
    CELL_SINCE_LAST, /* by how much a label exceeds that of the row above; or the label, if it is less */
} RuleOfCell;

typedef struct CellRule {
    RuleOfCell kind;
    int label;
    int value;
    int other; /* the percent of a percentile */
    const char *text;
} CellRule;

// clang-format off
#define FIXED_TEXT(words) {CELL_FIXED, .text = (words)}
#define FIXED_NUMBER(number) {CELL_FIXED, .label = (number)}
#define LABEL_OF(index) {CELL_LABEL, .label = (index)}
#define SUM_OF(index) {CELL_SUM, .value = (index)}
#define LARGEST_OF(index) {CELL_LARGEST, .value = (index)}
#define PERCENTILE_OF(index, percent) {CELL_PERCENTILE, .value = (index), .other = (percent)}
#define HEAVIEST_OF(name, weight) {CELL_HEAVIEST, .label = (name), .value = (weight)}
// clang-format on

typedef struct LayoutColumn {
    ResultColumn column;
    CellRule rule;
    bool has_own_whole; /* its shares are of its own value's sum over all facts */
    const char
        *metric; /* it has names of functions, which the page shows in this metric; or NULL */
} LayoutColumn;

/* Texts go from A up, and numbers from the largest down unless they rise. */
typedef struct Ordering {
    CellRule rule;
    bool rises;
} Ordering;

/* A run of rows. Each mask has a FACT_BIT for each index. */
typedef struct LayoutPart {
    uint32_t keys;         /* facts that have these labels in common are one row */
    bool lists;            /* each fact is a row of its own */
    uint32_t needs_labels; /* a fact is left out if one of these is 0 or "" */
    uint32_t needs_values; /* a row is left out if the sum of one of these is 0 */
    bool is_always_shown;  /* with no keys, it has its row even if there are no facts */
    bool is_in_order;   /* the facts come as they are listed, so gathering can stop at the limit */
    size_t limit;       /* 0: none */
    const char *metric; /* as a column's, for the one that names its rows */
    Ordering order[MAX_ORDERINGS];
    CellRule rules[MAX_LAYOUT_COLUMNS];
} LayoutPart;

typedef struct TitleFigure {
    CellRule rule;    /* over all facts */
    const char *unit; /* "%" for a ratio */
} TitleFigure;

/* The page shows a flame graph of a row's facts, by each of these values that has a title. */
typedef struct RowStacks {
    int value;
    const char *title;
} RowStacks;

/* Each array ends at its first zeroed element, except for the parts. */
typedef struct Layout {
    const FactKind *facts;
    LayoutColumn columns[MAX_LAYOUT_COLUMNS];
    LayoutPart parts[MAX_LAYOUT_PARTS];
    size_t part_count;
    CellRule whole;    /* what shares are shares of, over all facts */
    int counted;       /* see CELL_PERCENTILE */
    const char *title; /* each "{}" is one of the figures; or NULL */
    TitleFigure figures[MAX_TITLE_FIGURES];
    RowStacks stacks[2];
} Layout;

size_t layout_column_count(const Layout *layout);

static inline const CellRule *layout_rule(const Layout *layout, const LayoutPart *part,
                                          size_t column)
{
    return part->rules[column].kind ? &part->rules[column] : &layout->columns[column].rule;
}

/* Returns the type of what a rule gives: text, an integer or a real. */
CellType layout_rule_type(const Layout *layout, const CellRule *rule);

/* Returns the labels that a part reads. */
uint32_t layout_part_labels(const Layout *layout, const LayoutPart *part);

/* Whether a rule gives another answer once facts that are near in time have been summed. */
bool rule_needs_each_fact(const CellRule *rule);

/* Returns the value of which the layout has percentiles, or -1. */
int layout_ranked_value(const Layout *layout);
