/* The tables of exact counts, from a program that `kymo cc --count` built. */
#pragma once

#include "tables/schema.h"

#define COUNTS_REMEDY "build the program with 'kymo cc --count', and run it"

/* The numbers of both enums are part of the file format. */
typedef enum SiteKind {
    SITE_INVOKE,
    SITE_BRANCH,
    SITE_SWITCH,
    SITE_GOTO,
    SITE_LOOP,
    SITE_SHORT_CIRCUIT,
    SITE_CALL,
    SITE_ICALL,
    SITE_VALUE,
    SITE_FP,
    SITE_STRIDE,
    SITE_EDGE,
} SiteKind;

typedef enum CountPhase { PHASE_CLANG_FRONT_END, PHASE_GCC_ARCS } CountPhase;

/* The outcomes and details that code refers to. */
#define OUTCOME_ENTRIES "entries"
#define OUTCOME_TAKEN "taken"
#define OUTCOME_NOT_TAKEN "not_taken"
#define OUTCOME_NO_TRIP "no_trip"
#define OUTCOME_WITH_TRIPS "with_trips"
#define OUTCOME_ITERATIONS "iterations"
#define OUTCOME_LEAST_TRIPS "least_trips"
#define OUTCOME_MOST_TRIPS "most_trips"
#define OUTCOME_OTHER "other"
#define DETAIL_DIVISOR "divisor"
#define DETAIL_SIZE "size"
#define DETAIL_LOOP "loop"

/* Both tables begin with the columns up to COUNT_COUNT. */
enum {
    COUNT_FUNCTION,
    COUNT_MANGLED,
    COUNT_UNIT,
    COUNT_CHECKSUM,
    COUNT_PHASE,
    COUNT_FILE,
    COUNT_LINE,
    COUNT_COUNT,
    COUNT_COLUMN,
    COUNT_SITE,
    COUNT_KIND,
    COUNT_DETAIL,
    COUNT_TOTAL,
    COUNT_OUTCOME,
    COUNT_TARGET,
    COUNT_COLUMN_COUNT,
};
extern const Table counts_table;

enum { LINE_COUNT_IS_EXACT = COUNT_COUNT + 1 };
extern const Table line_counts_table;

const char *site_kind_name(SiteKind kind);
