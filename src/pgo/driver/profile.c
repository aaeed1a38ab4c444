/* Matches functions by name and checksum. Paths only choose among functions of the same name. */
#include "pgo/driver/profile.h"

#include "base/search.h"
#include "query/recorded_metrics.h"
#include "symbols/demangle.h"
#include "tables/cpu.h"

struct CountProfile {
    SiteCounts *counts;
    GHashTable *by_name; /* of arrays of CountedFunction */
    GHashTable *units;   /* without their folders */
    ProfileSummary summary;
};

static int compare_descending(const void *left, const void *right)
{
    return compare_leading_key(right, left);
}

static void summarize(CountProfile *profile, CountPhase phase)
{
    ProfileSummary *summary = &profile->summary;
    summary->counts = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < profile->counts->sites->len; i++) {
        const CountedSite *site = profile->counts->sites->pdata[i];
        if (site->function->phase != phase || site->kind > SITE_GOTO)
            continue;
        summary->function_count += site->kind == SITE_INVOKE;
        uint64_t *most = site->kind == SITE_INVOKE ? &summary->most_entries : &summary->most_inside;
        for (guint j = 0; j < site->outcomes->len; j++) {
            uint64_t count = site_outcome_at(site, j)->count;
            g_array_append_val(summary->counts, count);
            summary->total += count;
            *most = MAX(*most, count);
        }
    }
    g_array_sort(summary->counts, compare_descending);
}

CountProfile *profile_load(GPtrArray *recordings, CountPhase phase)
{
    g_autoptr(CountProfile) profile = g_new(CountProfile, 1);
    *profile = (CountProfile){
        site_counts_load(&(Query){recordings}, COUNTS_BY_UNIT),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new(g_str_hash, g_str_equal), .summary.runs = recordings->len};
    for (guint i = 0; i < profile->counts->functions->len; i++) {
        CountedFunction *function = profile->counts->functions->pdata[i];
        if (function->phase != phase)
            continue;
        GPtrArray *same = g_hash_table_lookup(profile->by_name, function->mangled);
        if (!same)
            g_hash_table_insert(profile->by_name, (void *)function->mangled,
                                same = g_ptr_array_new());
        g_ptr_array_add(same, function);
        g_hash_table_add(profile->units, (void *)path_tail(function->home));
    }
    summarize(profile, phase);
    return profile->summary.total ? g_steal_pointer(&profile) : NULL;
}

void profile_free(CountProfile *profile)
{
    g_array_unref(profile->summary.counts);
    g_hash_table_unref(profile->by_name);
    g_hash_table_unref(profile->units);
    site_counts_free(profile->counts);
    g_free(profile);
}

const ProfileSummary *profile_summary(const CountProfile *profile)
{
    return &profile->summary;
}

/* Returns how many of their last components two absolute paths share. */
static unsigned shared_components(const char *left, const char *right)
{
    unsigned count = 0;
    for (size_t i = strlen(left), j = strlen(right); i-- && j-- && left[i] == right[j];)
        count += left[i] == '/';
    return count;
}

GPtrArray *profile_match(const CountProfile *profile, Matching *matching, const char *mangled,
                         uint64_t checksum, Sharing sharing)
{
    GPtrArray *match = g_ptr_array_new();
    matching->has_functions = true;
    matching->is_known |= g_hash_table_contains(profile->units, path_tail(matching->unit));
    const GPtrArray *same = g_hash_table_lookup(profile->by_name, mangled);
    if (!same)
        return match;
    unsigned nearest = 0;
    for (guint i = 0; i < same->len; i++) {
        const CountedFunction *function = same->pdata[i];
        unsigned nearness =
            sharing == SHARED_BY_ALL ? 0 : shared_components(function->home, matching->unit);
        if (nearness > nearest)
            g_ptr_array_set_size(match, 0);
        nearest = MAX(nearest, nearness);
        if (nearness == nearest && function->checksum == checksum)
            g_ptr_array_add(match, (void *)function);
    }
    /* Every program has a main, and a static function's name means nothing in another file. */
    bool is_same = match->len || nearest || (sharing && !g_str_equal(mangled, "main"));
    matching->is_known |= is_same && sharing != SHARED_BY_ALL;
    if (is_same && !match->len)
        g_ptr_array_add(matching->changed, demangle(mangled));
    return match;
}

static const CountedSite *site_of(const GPtrArray *match, guint index, uint32_t number)
{
    const CountedFunction *function = match->pdata[index];
    return g_hash_table_lookup(function->sites, GUINT_TO_POINTER(number));
}

uint64_t match_count(const GPtrArray *match, uint32_t site, const char *label)
{
    uint64_t count = 0;
    for (guint i = 0; i < match->len; i++) {
        const CountedSite *found = site_of(match, i, site);
        count += found ? site_outcome_count(found, label) : 0;
    }
    return count;
}

uint64_t match_count_at(const GPtrArray *match, uint32_t site, guint position)
{
    uint64_t count = 0;
    for (guint i = 0; i < match->len; i++) {
        const CountedSite *found = site_of(match, i, site);
        if (found && position < found->outcomes->len)
            count += site_outcome_at(found, position)->count;
    }
    return count;
}

static int compare_counts(const void *left, const void *right)
{
    return compare_u64(((const CountedOutcome *)right)->count,
                       ((const CountedOutcome *)left)->count);
}

GArray *match_values(const GPtrArray *match, uint32_t site, uint64_t *total)
{
    GArray *values = g_array_new(false, false, sizeof(CountedOutcome));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(seen, OUTCOME_OTHER);
    *total = 0;
    for (guint i = 0; i < match->len; i++) {
        const CountedSite *found = site_of(match, i, site);
        *total += found ? found->total : 0;
        for (guint j = 0; found && j < found->outcomes->len; j++) {
            CountedOutcome outcome = *site_outcome_at(found, j);
            if (!g_hash_table_add(seen, (void *)outcome.label))
                continue;
            outcome.count = match_count(match, site, outcome.label);
            g_array_append_val(values, outcome);
        }
    }
    g_array_sort(values, compare_counts);
    return values;
}

uint64_t *sampled_weights(GPtrArray *recordings, Recording *recording)
{
    Query query = {recordings, &cpu_metric};
    return recording_has_metric(recording, query.metric) ? query_stack_weights(&query, recording)
                                                         : NULL;
}

bool samples_have_lines(GPtrArray *recordings)
{
    for (guint i = 0; i < recordings->len; i++) {
        Recording *recording = recordings->pdata[i];
        g_autofree uint64_t *weights = sampled_weights(recordings, recording);
        const StackDictionary *dictionary = recording_stacks(recording);
        for (guint stack = 1; weights && stack < dictionary->stacks->len; stack++) {
            uint32_t frame = dictionary_stack(dictionary, stack)->frame;
            if (weights[stack] && frame_innermost(&(FrameStyle){0}, recording, frame).line)
                return true;
        }
    }
    return false;
}
