/* Sums pauses by name in each grouping, and keeps the longest. */
#include "analysis/gc/gc_pauses.h"

#include "base/search.h"
#include "query/scan/run_facts.h"
#include "tables/gc.h"

typedef struct PauseGroup {
    PauseSum sum;
    GArray *durations;
} PauseGroup;

static void free_group(void *group)
{
    g_array_unref(((PauseGroup *)group)->durations);
    g_free(group);
}

/* `pause` is the sum of a single one. */
static void add_pause(GHashTable *groups, const char *name, const PauseSum *pause)
{
    PauseGroup *group = g_hash_table_lookup(groups, name);
    if (!group) {
        group = g_new(PauseGroup, 1);
        *group = (PauseGroup){{name}, g_array_new(false, false, sizeof(uint64_t))};
        g_hash_table_insert(groups, (void *)name, group);
    }
    g_array_append_val(group->durations, pause->total_ns);
    group->sum.count += pause->count;
    group->sum.total_ns += pause->total_ns;
    group->sum.reclaimed_bytes += pause->reclaimed_bytes;
}

static void keep_if_long(GArray *longest, LongPause pause)
{
    uint64_t length_ns = pause.sum.total_ns;
    guint at = longest->len;
    while (at > 0 && g_array_index(longest, LongPause, at - 1).sum.total_ns < length_ns)
        at--;
    pause.sum.durations = (Percentiles){length_ns, length_ns, length_ns, length_ns, length_ns};
    g_array_insert_val(longest, at, pause);
    g_array_set_size(longest, MIN(longest->len, MAX_LONG_PAUSES));
}

static void add_recording(GHashTable **groups, GArray *longest, const Query *query,
                          Recording *recording)
{
    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) pauses = query_scan(query, recording, &gc_table, ALL_COLUMNS);
    while (scan_next_row(pauses, row)) {
        PauseSum pause = {recording_string(recording, row[GC_COLLECTOR]), row[GC_FINISHED] != 0,
                          row[GC_DURATION], row[GC_RECLAIMED]};
        g_hash_table_add(selected, GSIZE_TO_POINTER(row[GC_COLLECTION]));
        add_pause(groups[PAUSES_ALL], "all pauses", &pause);
        add_pause(groups[PAUSES_BY_COLLECTOR], pause.name, &pause);
        if (row[GC_CAUSE])
            add_pause(groups[PAUSES_BY_CAUSE], recording_string(recording, row[GC_CAUSE]), &pause);
        keep_if_long(longest, (LongPause){pause, row[GC_COLLECTION],
                                          row[GC_TIME] - recording_start(recording)});
    }
    g_autoptr(Scan) phases = scan_open(recording, &gc_phases_table, ALL_COLUMNS);
    while (scan_next_row(phases, row))
        if (g_hash_table_contains(selected, GSIZE_TO_POINTER(row[GC_COLLECTION])))
            add_pause(groups[PAUSES_BY_PHASE], recording_string(recording, row[GC_PHASE_NAME]),
                      &(PauseSum){.count = 1, .total_ns = row[GC_DURATION]});
}

static int compare_sums(const void *left_pointer, const void *right_pointer)
{
    const PauseSum *left = left_pointer;
    const PauseSum *right = right_pointer;
    int order = compare_u64(right->total_ns, left->total_ns);
    return order ? order : strcmp(left->name, right->name);
}

static GArray *list_sums(GHashTable *groups)
{
    GArray *sums = g_array_new(false, false, sizeof(PauseSum));
    g_autoptr(GList) all = g_hash_table_get_values(groups);
    for (GList *link = all; link; link = link->next) {
        PauseGroup *group = link->data;
        group->sum.durations = percentiles_of(group->durations);
        g_array_append_val(sums, group->sum);
    }
    g_array_sort(sums, compare_sums);
    return sums;
}

GcPauses *gc_pauses_new(const Query *query)
{
    GcPauses *pauses = g_new0(GcPauses, 1);
    pauses->longest = g_array_new(false, false, sizeof(LongPause));
    GHashTable *groups[PAUSE_GROUPINGS];
    for (size_t i = 0; i < PAUSE_GROUPINGS; i++)
        groups[i] = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_group);
    for (guint i = 0; i < query->recordings->len; i++) {
        add_recording(groups, pauses->longest, query, query->recordings->pdata[i]);
        pauses->run_ns += recording_recorded_ns(query->recordings->pdata[i]);
    }
    for (size_t i = 0; i < PAUSE_GROUPINGS; i++) {
        pauses->groups[i] = list_sums(groups[i]);
        g_hash_table_unref(groups[i]);
    }
    return pauses;
}

void gc_pauses_free(GcPauses *pauses)
{
    for (size_t i = 0; i < PAUSE_GROUPINGS; i++)
        g_array_unref(pauses->groups[i]);
    g_array_unref(pauses->longest);
    g_free(pauses);
}
