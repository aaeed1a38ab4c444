/* Sums pauses by collector, cause and phase, and picks out the longest. */
#include "views/gc/gc.h"

#include "base/search.h"
#include "query/scan/run_facts.h"
#include "tables/gc.h"
#include "views/core/units.h"

enum { LONGEST_PAUSES = 5 };

typedef struct PauseGroup {
    char *name;
    GArray *durations;
    uint64_t count;
    uint64_t total_ns;
    uint64_t reclaimed_bytes;
    uint64_t time_ns; /* of a single pause */
} PauseGroup;

typedef struct Groups {
    GHashTable *all; /* each by name */
    GHashTable *collectors;
    GHashTable *causes;
    GHashTable *phases;
    GPtrArray *longest;
} Groups;

static PauseGroup *group_new(const char *name)
{
    PauseGroup group = {g_strdup(name), g_array_new(false, false, sizeof(uint64_t))};
    return g_memdup2(&group, sizeof group);
}

static void group_free(void *pointer)
{
    PauseGroup *group = pointer;
    g_free(group->name);
    g_array_unref(group->durations);
    g_free(group);
}

static GHashTable *groups_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, group_free);
}

static PauseGroup *group_named(GHashTable *groups, const char *name)
{
    PauseGroup *group = g_hash_table_lookup(groups, name);
    if (!group) {
        group = group_new(name);
        g_hash_table_insert(groups, group->name, group);
    }
    return group;
}

static void add_pause(PauseGroup *group, const uint64_t *row)
{
    g_array_append_vals(group->durations, &row[GC_DURATION], 1);
    group->count += row[GC_FINISHED] != 0;
    group->total_ns += row[GC_DURATION];
    group->reclaimed_bytes += row[GC_RECLAIMED];
}

static int compare_groups(const void *left_pointer, const void *right_pointer)
{
    const PauseGroup *left = *(PauseGroup *const *)left_pointer;
    const PauseGroup *right = *(PauseGroup *const *)right_pointer;
    int order = compare_u64(right->total_ns, left->total_ns);
    return order ? order : strcmp(left->name, right->name);
}

static void keep_if_long(GPtrArray *longest, Recording *recording, const uint64_t *row)
{
    if (longest->len == LONGEST_PAUSES &&
        row[GC_DURATION] <= ((PauseGroup *)longest->pdata[LONGEST_PAUSES - 1])->total_ns)
        return;
    uint64_t time_ns = row[GC_TIME] - recording_start(recording);
    g_autofree char *name = g_strdup_printf("#%" G_GUINT64_FORMAT " at %s, %s", row[GC_COLLECTION],
                                            format_amount((double)time_ns, "ns").text,
                                            recording_string(recording, row[GC_COLLECTOR]));
    PauseGroup *pause = group_new(name);
    add_pause(pause, row);
    pause->time_ns = time_ns;
    g_ptr_array_add(longest, pause);
    g_ptr_array_sort(longest, compare_groups);
    g_ptr_array_set_size(longest, (int)MIN(longest->len, LONGEST_PAUSES));
}

static void add_recording(Groups *groups, const Query *query, Recording *recording)
{
    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) pauses = query_scan(query, recording, &gc_table, ALL_COLUMNS);
    while (scan_next_row(pauses, row)) {
        g_hash_table_add(selected, GSIZE_TO_POINTER(row[GC_COLLECTION]));
        add_pause(group_named(groups->all, "all pauses"), row);
        add_pause(group_named(groups->collectors, recording_string(recording, row[GC_COLLECTOR])),
                  row);
        if (row[GC_CAUSE])
            add_pause(group_named(groups->causes, recording_string(recording, row[GC_CAUSE])), row);
        keep_if_long(groups->longest, recording, row);
    }
    g_autoptr(Scan) phases = scan_open(recording, &gc_phases_table, ALL_COLUMNS);
    while (scan_next_row(phases, row))
        if (g_hash_table_contains(selected, GSIZE_TO_POINTER(row[GC_COLLECTION])))
            add_pause(group_named(groups->phases, recording_string(recording, row[GC_PHASE_NAME])),
                      (uint64_t[GC_COLUMN_COUNT]){
                          [GC_DURATION] = row[GC_DURATION], [GC_FINISHED] = true});
}

static void add_rows(Result *result, const char *kind, const GPtrArray *groups)
{
    for (guint i = 0; i < groups->len; i++) {
        const PauseGroup *group = groups->pdata[i];
        GArray *durations = group->durations;
        g_array_sort(durations, compare_leading_key);
        double share = (double)group->total_ns / (double)MAX(result->whole, 1);
        result_add_row(result, (Cell[]){cell_text(kind),
                                        cell_text(group->name),
                                        cell_count(group->total_ns),
                                        cell_count(group->count),
                                        cell_percentile(durations, 50),
                                        cell_percentile(durations, 90),
                                        cell_percentile(durations, 99),
                                        cell_percentile(durations, 100),
                                        cell_count(group->reclaimed_bytes),
                                        {.real = share},
                                        cell_count(group->time_ns)});
    }
}

static void add_section(Result *result, const char *kind, GHashTable *groups)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (void *group; g_hash_table_iter_next(&iterator, NULL, &group);)
        g_ptr_array_add(sorted, group);
    g_ptr_array_sort(sorted, compare_groups);
    add_rows(result, kind, sorted);
    g_hash_table_unref(groups);
}

Result *build_gc_view(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        {"kind", CELL_TEXT, .look = LOOK_MINOR},
        {"name", CELL_TEXT},
        {"total", CELL_INTEGER, "ns", LOOK_SHARE},
        {"count", CELL_INTEGER, ""},
        {"p50", CELL_INTEGER, "ns"},
        {"p90", CELL_INTEGER, "ns"},
        {"p99", CELL_INTEGER, "ns"},
        {"longest", CELL_INTEGER, "ns"},
        {"reclaimed", CELL_INTEGER, "bytes", LOOK_SPARSE},
        {"share", CELL_REAL, "", LOOK_HIDDEN},
        {"time", CELL_INTEGER, "ns", LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GPtrArray) longest = g_ptr_array_new_with_free_func(group_free);
    Groups groups = {groups_new(), groups_new(), groups_new(), groups_new(), longest};
    const Query *query = &request->query;
    for (guint i = 0; i < query->recordings->len; i++) {
        add_recording(&groups, query, query->recordings->pdata[i]);
        result->whole += recording_recorded_ns(query->recordings->pdata[i]);
    }
    add_section(result, "all", groups.all);
    add_section(result, "collector", groups.collectors);
    add_section(result, "cause", groups.causes);
    add_section(result, "phase", groups.phases);
    add_rows(result, "pause", longest);
    result->title = g_strdup_printf("Garbage collection: pauses in a run of %s",
                                    format_amount((double)result->whole, "ns").text);
    result_add_note(
        result,
        longest->len
            ? "--where 'collection == N' and --by collection apply "
              "any other metric to the pauses."
            : "No collection ran in Boehm's collector or HotSpot's, and the program told of none.");
    return result;
}
