/* Declares the tables of garbage collection. */
#include "tables/gc.h"

#include "tables/built_in.h"

#define SPAN_COLUMNS                                                          \
    [GC_TIME] = {"time", COLUMN_TIME, "ns", "When it began"},                 \
    [GC_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long it took"},  \
    [GC_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},          \
    [GC_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread that ran it"}, \
    [GC_COLLECTION] = {"collection", COLUMN_U64, "", "Number of the collection, from 1"}

static const Column collection_columns[] = {
    SPAN_COLUMNS,
    [GC_STACK] = {"stack", COLUMN_STACK, "", "Where it began"},
    [GC_COLLECTOR] = {"collector", COLUMN_STRING, "", "Which collector ran"},
    [GC_CAUSE] = {"cause", COLUMN_STRING, "", "Why, if the collector tells"},
    [GC_GENERATION] = {"generation", COLUMN_I32, "", "The oldest that it covered, from 0; or -1"},
    [GC_FINISHED] = {"finished", COLUMN_BOOL, "", "It was not given up or cut short"},
    [GC_BEFORE] = {"before", COLUMN_I64, "bytes", "Heap in use before it, or -1"},
    [GC_AFTER] = {"after", COLUMN_I64, "bytes", "Heap in use after it, or -1"},
    [GC_RECLAIMED] = {"reclaimed", COLUMN_U64, "bytes", "By how much the heap in use shrank"},
};
const Table gc_table = {"kymo_gc", "Pauses for garbage collection", WITH_COUNT(collection_columns),
                        .shape = {ROWS_SPANS, .title = "GC",
                                  .label = {{"collector", "cause"}, .joins = true},
                                  .length = "duration"}};

static const Column phase_columns[] = {
    SPAN_COLUMNS,
    [GC_PHASE_NAME] = {"name", COLUMN_STRING, "", "What the collector was doing"},
};
const Table gc_phases_table = {
    "kymo_gc_phases", "Phases of garbage collections", WITH_COUNT(phase_columns),
    .shape = {ROWS_SPANS, .title = "GC phases", .label = {{"name"}}, .length = "duration"}};

#define REMEDY "record it with --gc"

static const Metric metrics[] = {
    {"gc_pause",
     "Time in pauses for garbage collection",
     "ns",
     REMEDY,
     {{&gc_table, "stack", "duration"}}},
    {"gc_count",
     "Garbage collections",
     "",
     REMEDY,
     {{&gc_table, "stack", NULL, "finished", IF_TRUE}}},
};

const TableSet gc_table_set = {TABLES(&gc_table, &gc_phases_table), WITH_COUNT(metrics)};
