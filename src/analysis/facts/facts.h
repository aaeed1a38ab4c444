/* Facts are what a view adds up: rows of the recording, with their names worked out. A view gathers
 * them in one way only, and both `kymo report` and the page's script then group and sum them. */
#pragma once

#include "analysis/call_site.h"
#include "query/query.h"

enum { MAX_FACT_LABELS = 10, MAX_FACT_VALUES = 20, KNOWN_TEXTS = 251 };

#define FACT_BIT(index) (1U << (index))

/* Which choices of threads a fact is part of. */
typedef enum FactScope {
    SCOPE_OWNER,     /* those that have its thread */
    SCOPE_ANY,       /* all, as the length of the run is */
    SCOPE_WHOLE_RUN, /* none: it holds only where no condition leaves anything out */
    SCOPE_COUNT,
} FactScope;

typedef struct Fact {
    Extent extent;
    FactScope scope;
    uint64_t process;
    uint64_t thread;
    uint64_t stack;
    uint64_t labels[MAX_FACT_LABELS]; /* signed numbers, or from fact_text; a text of 0 is "" */
    uint64_t values[MAX_FACT_VALUES];
} Fact;

typedef struct FactSink FactSink;

/* A kind of fact. Each mask has a FACT_BIT for each index. */
typedef struct FactKind {
    void (*gather)(FactSink *sink);
    size_t label_count;
    uint32_t text_labels;
    size_t value_count;
    uint32_t spread_values; /* they accrue over the extent, so a range gets its part of them */
    uint32_t peak_values;   /* the largest is wanted of them, and never the sum */
    bool has_no_threads;    /* it belongs to a process as a whole */
} FactKind;

/* The label of a text that lives as long as the recordings. */
typedef struct KnownText {
    const char *text;
    uint64_t label;
} KnownText;

struct FactSink {
    const Query *query;
    void (*take)(FactSink *sink, const Fact *fact); /* gets them unclipped */
    bool needs_times; /* if not, a value may be given whole where it would be given in parts */
    bool is_full;     /* a kind that gathers in order may stop */
    CallSites *texts;
    KnownText known[KNOWN_TEXTS];

    Recording *recording; /* the one that is being read, and its place in the query */
    guint position;
};

/* Gathers the facts that the query selects. Free `sink->texts` once their labels are done with. */
void facts_gather(const FactKind *kind, FactSink *sink);

/* The rest is for the kinds. */

/* Moves on to the next recording, or returns false after the last. */
bool facts_next_recording(FactSink *sink);

void fact_add(FactSink *sink, const Fact *fact);

/* Equal texts give equal labels. */
uint64_t fact_text(FactSink *sink, const char *text);

/* Likewise, for a string of the current recording and for a state of an enum column. */
uint64_t fact_string(FactSink *sink, uint64_t id);
uint64_t fact_state(FactSink *sink, const Column *column, uint64_t state);

/* Gives a fact the time and the owner of a sample. */
void fact_place_event(const FactSink *sink, Fact *fact, const Events *events, size_t index);

/* Returns the label of where in the program a stack called into a library. */
uint64_t fact_site(FactSink *sink, uint64_t stack);

static inline const char *fact_label_text(uint64_t label)
{
    return label ? text_of_bits(label) : "";
}

/* Reads a table of the current recording. */
typedef struct FactRows {
    Scan *scan;
    ExtentColumns extents;
    int process;
    int thread;
    int stack;
    uint64_t row[MAX_COLUMNS];
    Fact fact; /* has the row's extent, owner and stack, and nothing else */
} FactRows;

FactRows *fact_rows_open(const FactSink *sink, const Query *query, const Table *table);
bool fact_rows_next(FactRows *rows);
void fact_rows_close(FactRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FactRows, fact_rows_close)

/* Adds facts of any scope whose `value` is the time for which the current recording was on. */
void facts_add_run(FactSink *sink, size_t value);
