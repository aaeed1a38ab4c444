/* What to do first: the findings of a list of rules, each with the wall time that it costs. See docs/critical-path.md. */
#pragma once

#include "query/query.h"

/* It owns its text. */
typedef struct RunFinding {
    const char *name; /* of its kind; these two are constant */
    const char *remedy;
    uint64_t cost_ns;
    char *function;
    char *place; /* "file:line", or "" */
    char *evidence;
    char *options; /* of the report that shows more, quoted for a shell */
} RunFinding;

typedef struct Findings {
    GArray *list;     /* of RunFinding, the costliest first */
    GPtrArray *hints; /* constant texts that name an option which would tell more */
    uint64_t wall_ns;
    uint64_t blind_ns; /* of the path, in waits whose waker is not known */
} Findings;

Findings *findings_new(const Query *query);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* Takes over its text. One of the same kind and function adds to the earlier one's cost. */
void findings_add(Findings *findings, RunFinding finding);

/* Whether a cost is worth a finding in a run of this length. */
bool cost_is_notable(uint64_t cost_ns, uint64_t run_ns);

/* Returns a filter for the stacks that have a function, as options. Free it with g_free. */
char *options_for_function(const char *options, const char *function);
