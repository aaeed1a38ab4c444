/* What the rules have to go by, for one recording. Private to this folder. */
#pragma once

#include "analysis/findings/findings.h"
#include "tables/wakeups.h"
#include "util/units.h"

/* The program's part of a stack. Text lives as long as the recording. */
typedef struct CodeSite {
    const char *function; /* the innermost outside the system's libraries */
    const char *call;     /* what that called there, or "" */
    const char *file;
    uint32_t line;
    bool is_in_kernel;
    bool is_in_lock;
    bool is_in_allocator; /* `function` is then its caller */
    bool is_overhead;     /* it is kymo's own, or nothing is known of it */
} CodeSite;

/* Time that decides the run's length. A rule sets that which it has explained to 0. */
typedef struct PathShare {
    uint64_t stack;
    uint64_t state;
    uint64_t ns;
    CodeSite site;
    bool has_timed_out;
    bool may_be_poll;
    bool is_presumed; /* it is of a thread that a blind wait on the path seems to be for */
} PathShare;

typedef struct RunSurvey {
    Query query; /* of this recording alone */
    Recording *recording;
    Findings *findings;
    uint64_t wall_ns;
    uint64_t cpu_ns;
    /* The path is mostly a wait for something else than the run's work, so the shares of computing are those of
     * samples, and `scale_ns` is no more than the CPU time. */
    bool is_by_cpu;
    bool has_wakeups;
    /* The longest round of a loop that may be polling. No more of it is sure to hold the run up. */
    uint64_t poll_round_ns;
    uint64_t scale_ns;
    const char *basis; /* what a share of that is, in words */
    GArray *shares;
    GHashTable *by_process; /* the time of those */
} RunSurvey;

typedef void Rule(RunSurvey *survey);

Rule find_slow_stage, find_contended_locks, find_zone_tails, find_imbalance, find_gc_pauses,
    find_small_io, find_heap_growth, find_crowding; /* table_rules.c */
Rule find_allocations, find_kernel_time, find_waits, find_slow_program,
    find_hot_code; /* path_rules.c */

CodeSite survey_site(const RunSurvey *survey, uint64_t stack);

/* Returns "file:line", or "". Free it with g_free. */
char *site_place(const CodeSite *site);

/* Takes the waits under a function out of the shares; under any, if it is NULL. */
void survey_claim_waits(RunSurvey *survey, const char *function);

/* As findings_add, if its cost is notable. Returns whether it was. */
bool survey_report(RunSurvey *survey, RunFinding finding);

/* Adds a hint, unless the recording has the table. */
void survey_hint(RunSurvey *survey, const Table *table, const char *hint);

/* Sums by a text, with the site that has added most at once. */
typedef struct SiteSum {
    uint64_t ns;
    uint64_t count;
    uint64_t bytes;
    uint64_t largest_ns;
    CodeSite site;
    const char *name;
} SiteSum;

GHashTable *site_sums_new(void);
SiteSum *site_sums_add(GHashTable *sums, const char *name, const CodeSite *site, uint64_t ns);

/* Returns an array of SiteSum: the heaviest few, in order. */
GArray *site_sums_top(GHashTable *sums);

#define AMOUNT(amount, unit) format_amount((double)(amount), unit).text
#define SHARE_OF_RUN(survey, ns) format_share((double)(ns) / (double)MAX((survey)->wall_ns, 1)).text
