/* Chooses the two groups of spans, and scales what was seen in each to its true mean length. */
#include "analysis/events/tail.h"

#include "analysis/events/tail_evidence.h"
#include "analysis/events/zone_lengths.h"
#include "base/search.h"
#include "query/scan/run_facts.h"
#include "tables/events.h"

/* The typical spans are the middle half, so that there are enough samples even in brief ones. */
enum {
    SLOW_PERCENT = 1,
    TYPICAL_FROM = 25,
    TYPICAL_TO = 75,
    MEAN_STEPS = 100,
    MOST_TYPICAL_SPANS = 1 << 22
};

/* A sample makes its span longer, by up to this, and must not push it out of the typical ones. */
enum { MOST_SAMPLE_NS = 100000 };

typedef struct GroupBounds {
    uint64_t slow_ns; /* the least of the slow */
    uint64_t ties;    /* how many of just that length are slow */
    uint64_t typical_from_ns;
    uint64_t typical_to_ns;
    uint64_t stride; /* one typical span in so many is kept */
} GroupBounds;

static GroupBounds find_bounds(Ranking *lengths, Tail *tail)
{
    tail->span_count = lengths->count;
    tail->slow_count = MAX(lengths->count * SLOW_PERCENT / 100, 1);
    uint64_t first_slow = lengths->count - tail->slow_count + 1;
    GroupBounds bounds = {
        ranking_at(lengths, first_slow), 0, ranking_percentile(lengths, TYPICAL_FROM),
        ranking_percentile(lengths, TYPICAL_TO), lengths->count / 2 / MOST_TYPICAL_SPANS + 1};
    bounds.ties = 1;
    for (uint64_t step = tail->slow_count; step; step /= 2)
        while (bounds.ties + step <= tail->slow_count &&
               ranking_at(lengths, first_slow + bounds.ties + step - 1) == bounds.slow_ns)
            bounds.ties += step;
    /* Among few spans the slow one would be a typical one too. */
    if (lengths->count > 1)
        bounds.typical_to_ns = MIN(bounds.typical_to_ns, ranking_at(lengths, first_slow - 1));
    for (int step = 0; step < MEAN_STEPS; step++) {
        uint64_t length_ns = ranking_percentile(
            lengths, TYPICAL_FROM + (TYPICAL_TO - TYPICAL_FROM) * (step + 0.5) / MEAN_STEPS);
        tail->mean_ns[TYPICAL_GROUP] += (double)MIN(length_ns, bounds.typical_to_ns) / MEAN_STEPS;
    }
    return bounds;
}

static void add_recording(const Query *query, ZoneChoice *choice, GroupBounds *bounds, Tail *tail,
                          TailEvidence *evidence)
{
    Recording *recording = choice->recording;
    g_autoptr(GArray) slow = g_array_new(false, false, sizeof(ThreadSpan));
    g_autoptr(GArray) typical = g_array_new(false, false, sizeof(ThreadSpan));
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(ThreadSpan));
    TailGroups groups = {recording, {slow, typical}, .kept = kept};
    const char *threshold = recording_setting(recording, "trace_threshold_ns");
    bool lacks_typical = threshold && g_ascii_strtoull(threshold, NULL, 10) > bounds->typical_to_ns;
    uint64_t seen = 0;
    g_autoptr(Scan) scan = query_scan(query, recording, &zones_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        if (!zone_is_chosen(choice, row[ZONE_NAME]))
            continue;
        uint64_t length_ns = row[ZONE_DURATION];
        ThreadSpan span = {row[EVENT_THREAD_COLUMN], row[EVENT_TIME_COLUMN],
                           row[EVENT_TIME_COLUMN] + length_ns};
        bool is_slow = length_ns > bounds->slow_ns ||
                       (length_ns == bounds->slow_ns && bounds->ties && bounds->ties--);
        if (is_slow) {
            g_array_append_val(slow, span);
            g_array_append_vals(tail->slowest,
                                &(TailSpan){recording, span.thread, span.start, length_ns}, 1);
        }
        if (length_ns >= bounds->typical_from_ns &&
            length_ns <= bounds->typical_to_ns + MOST_SAMPLE_NS &&
            (!is_slow || length_ns <= bounds->typical_to_ns || bounds->slow_ns < MOST_SAMPLE_NS) &&
            seen++ % bounds->stride == 0)
            g_array_append_val(typical, span);
        if (lacks_typical) {
            g_array_append_val(kept, span);
            groups.function = recording_string(recording, row[ZONE_NAME]);
        }
    }
    span_set_finish(kept);
    for (int group = 0; group < TAIL_GROUPS; group++)
        evidence->covered_ns[group] += (double)span_set_finish(groups.spans[group]);
    tail_evidence_add(evidence, &groups);
}

static char *heaviest_object(GHashTable *objects, double least_ns)
{
    const char *heaviest = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, objects);
    for (void *name, *weight; g_hash_table_iter_next(&iterator, &name, &weight);) {
        if ((double)GPOINTER_TO_SIZE(weight) > least_ns) {
            least_ns = (double)GPOINTER_TO_SIZE(weight);
            heaviest = name;
        }
    }
    return g_strdup(heaviest);
}

static void add_cause(Tail *tail, const FunctionEvidence *function,
                      double scales[TAIL_GROUPS][EVIDENCE_KINDS])
{
    TailCause *cause = g_memdup2(&(TailCause){function->function}, sizeof *cause);
    for (int group = 0; group < TAIL_GROUPS; group++) {
        for (int doing = 0; doing < DOING_COUNT; doing++) {
            double ns = function->ns[group][MEASURED][doing] * scales[group][MEASURED] +
                        function->ns[group][SAMPLED][doing] * scales[group][SAMPLED];
            cause->wall_ns[group] += ns;
            if (group == SLOW_GROUP)
                *(doing == DOING_COMPUTING ? &cause->computing_ns : &cause->waiting_ns[doing]) = ns;
        }
    }
    /* A call that has a small part in the function's time does not explain it. */
    if (function->objects)
        cause->object = heaviest_object(function->objects,
                                        cause->wall_ns[SLOW_GROUP] * tail->slowest->len / 10);
    if (cause->wall_ns[SLOW_GROUP] > 0 || cause->wall_ns[TYPICAL_GROUP] > 0)
        g_ptr_array_add(tail->causes, cause);
    else
        g_free(cause);
}

static void share_out(Tail *tail, const TailEvidence *evidence)
{
    double scales[TAIL_GROUPS][EVIDENCE_KINDS];
    FunctionEvidence unseen = {NAME_UNSAMPLED};
    for (int group = 0; group < TAIL_GROUPS; group++) {
        const double *ns = evidence->ns[group];
        double measured = evidence->covered_ns[group] > 0
                              ? MIN(ns[MEASURED] / evidence->covered_ns[group], 1)
                              : 0;
        double rest_ns = tail->mean_ns[group] * (1 - measured);
        scales[group][MEASURED] =
            ns[MEASURED] > 0 ? tail->mean_ns[group] * measured / ns[MEASURED] : 0;
        scales[group][SAMPLED] = ns[SAMPLED] > 0 ? rest_ns / ns[SAMPLED] : 1;
        unseen.ns[group][SAMPLED][WAIT_UNKNOWN] = ns[SAMPLED] > 0 ? 0 : rest_ns;
        if (group == SLOW_GROUP)
            tail->is_estimated = measured < 0.5;
    }
    tail->sample_count = evidence->slow_samples;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, evidence->functions);
    for (void *pointer; g_hash_table_iter_next(&iterator, NULL, &pointer);) {
        FunctionEvidence *function = pointer;
        for (int group = 0; group < TAIL_GROUPS && g_str_equal(function->function, NAME_UNSAMPLED);
             group++)
            function->ns[group][SAMPLED][WAIT_UNKNOWN] += unseen.ns[group][SAMPLED][WAIT_UNKNOWN];
        add_cause(tail, function, scales);
    }
    if (!g_hash_table_contains(evidence->functions, NAME_UNSAMPLED))
        add_cause(tail, &unseen, scales);
}

static int compare_causes(const void *left_pointer, const void *right_pointer)
{
    const TailCause *left = *(TailCause *const *)left_pointer;
    const TailCause *right = *(TailCause *const *)right_pointer;
    double gap = tail_excess_ns(right) - tail_excess_ns(left);
    return gap ? (gap > 0) - (gap < 0) : strcmp(left->function, right->function);
}

static int compare_lengths(const void *left, const void *right)
{
    return compare_u64(((const TailSpan *)right)->duration_ns,
                       ((const TailSpan *)left)->duration_ns);
}

static void free_cause(void *cause)
{
    g_free(((TailCause *)cause)->object);
    g_free(cause);
}

Tail *tail_new(const Query *query, const char *zone)
{
    g_auto(Ranking) lengths = {0};
    g_autoptr(GHashTable) by_name = zone_lengths_new(query, zone);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_name);
    for (void *ranking; g_hash_table_iter_next(&iterator, NULL, &ranking);
         g_hash_table_iter_remove(&iterator))
        ranking_add_all(&lengths, ranking);
    if (!lengths.count)
        return NULL;
    Tail *tail = g_new(Tail, 1);
    *tail = (Tail){.slowest = g_array_new(false, false, sizeof(TailSpan)),
                   g_ptr_array_new_with_free_func(free_cause)};
    GroupBounds bounds = find_bounds(&lengths, tail);
    TailEvidence evidence = tail_evidence_new(&query->style);
    for (guint i = 0; i < query->recordings->len; i++) {
        ZoneChoice choice = {query->recordings->pdata[i], zone};
        add_recording(query, &choice, &bounds, tail, &evidence);
        id_map_clear(&choice.answers);
    }
    g_array_sort(tail->slowest, compare_lengths);
    for (guint i = 0; i < tail->slowest->len; i++)
        tail->mean_ns[SLOW_GROUP] +=
            (double)g_array_index(tail->slowest, TailSpan, i).duration_ns / tail->slowest->len;
    if (tail->slowest->len)
        share_out(tail, &evidence);
    g_ptr_array_sort(tail->causes, compare_causes);
    g_hash_table_unref(evidence.functions);
    return tail;
}

void tail_free(Tail *tail)
{
    g_array_unref(tail->slowest);
    g_ptr_array_unref(tail->causes);
    g_free(tail);
}
