/* The counts that --use was given, and which of them belong to the code that is being compiled. */
#pragma once

#include "query/site_counts.h"

typedef struct CountProfile CountProfile;

/* Returns NULL if the recordings have no counts of this phase. */
CountProfile *profile_load(GPtrArray *recordings, CountPhase phase);
void profile_free(CountProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CountProfile, profile_free)

/* The counts that a compiler sees, the largest first, and what it wants to know of them. */
typedef struct ProfileSummary {
    GArray *counts; /* of uint64_t */
    uint64_t total;
    uint64_t most_entries;
    uint64_t most_inside; /* of any count but those of entries */
    uint64_t function_count;
    uint64_t runs;
} ProfileSummary;

const ProfileSummary *profile_summary(const CountProfile *profile);

/* What became of one unit's functions. */
typedef struct Matching {
    const char *unit;
    GPtrArray *changed; /* their readable names, which it owns */
    bool has_functions;
    bool is_known; /* the recordings have seen this unit, or some of its code */
} Matching;

/* Which units' copies of a function stand for it. */
typedef enum Sharing {
    SHARED_WITH_NONE, /* static */
    SHARED_BY_NAME,   /* one unit defines it, though perhaps not the same as before */
    SHARED_BY_ALL,    /* inline, or a template: each unit has a copy */
} Sharing;

/* Returns the CountedFunction whose counts are the function's, perhaps none. Free the array. */
GPtrArray *profile_match(const CountProfile *profile, Matching *matching, const char *mangled,
                         uint64_t checksum, Sharing sharing);

/* Each sums over the functions of a match. */
uint64_t match_count(const GPtrArray *match, uint32_t site, const char *label);
uint64_t match_count_at(const GPtrArray *match, uint32_t site, guint position);

/* Returns an array of CountedOutcome, the commonest first, without `other`. */
GArray *match_values(const GPtrArray *match, uint32_t site, uint64_t *total);

/* Returns the CPU time of each of a recording's stacks, or NULL if it has no samples. Free it. */
uint64_t *sampled_weights(GPtrArray *recordings, Recording *recording);

/* Whether any CPU sample has a source line. */
bool samples_have_lines(GPtrArray *recordings);
