/* Sums a query's events by the values of some expressions. */
#pragma once

#include "query/query.h"

enum { MAX_GROUP_KEYS = 16, MAX_GROUPS = 1000000 };

typedef struct GroupKey {
    TermType type;
    uint64_t value;
    uint64_t weight; /* of all the groups that have this key and the same ones before it */
} GroupKey;

typedef struct Group {
    uint64_t weight;
    uint64_t count;        /* of events */
    const char *condition; /* a filter that selects just this group */
    GroupKey keys[];
} Group;

typedef struct KeyColumn {
    const char *name; /* lives for ever, like the unit */
    const char *unit;
    TermType type;
    bool is_address;
    bool is_ordered; /* its groups read best in their own order, as times and buckets do */
} KeyColumn;

typedef struct Groups {
    KeyColumn columns[MAX_GROUP_KEYS];
    size_t key_count;
    GPtrArray *groups; /* by each key in turn, up to the last that is ordered; then by weight */
    GStringChunk *text;
} Groups;

/* `by` is a list of expressions. "thread" and "process" each give two keys: a name and an id. */
Groups *groups_build(const Query *query, const char *by, GError **error);
void groups_free(Groups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, groups_free)
