/* Names each region and task, and finds the gaps between the regions. */
#include "analysis/openmp/openmp_facts.h"

#include "analysis/block_site.h"
#include "base/search.h"
#include "query/scan/run_facts.h"
#include "tables/openmp.h"

typedef struct OpenmpPass {
    FactSink *sink;
    GHashTable *names; /* labels, by stack */
} OpenmpPass;

static void add_block(OpenmpPass *pass, const char *kind, uint64_t body, Fact *fact)
{
    void *stack = GSIZE_TO_POINTER(body ? body : fact->stack);
    uint64_t name = GPOINTER_TO_SIZE(g_hash_table_lookup(pass->names, stack));
    if (!name) {
        g_autofree char *text = block_site_name(
            pass->sink->recording, &omp_regions_table.shape.label, GPOINTER_TO_SIZE(stack));
        name = fact_text(pass->sink, text);
        g_hash_table_insert(pass->names, stack, GSIZE_TO_POINTER(name));
    }
    fact->labels[PARALLEL_KIND] = fact_text(pass->sink, kind);
    fact->labels[PARALLEL_NAME] = name;
    fact->values[PARALLEL_CALLS] = 1;
    fact_add(pass->sink, fact);
}

static void add_regions(OpenmpPass *pass)
{
    g_autoptr(FactRows) regions = fact_rows_open(pass->sink, pass->sink->query, &omp_regions_table);
    const uint64_t *row = regions->row;
    uint64_t *values = regions->fact.values;
    while (fact_rows_next(regions)) {
        values[PARALLEL_WALL] = row[OMP_DURATION];
        values[PARALLEL_WORK] = row[OMP_REGION_WORK];
        values[PARALLEL_WAIT] = row[OMP_REGION_WAIT];
        values[PARALLEL_SLOWEST] = row[OMP_REGION_SLOWEST];
        values[PARALLEL_SAVING] = row[OMP_REGION_SAVING];
        values[PARALLEL_THREADS] = row[OMP_REGION_TEAM_SIZE];
        values[PARALLEL_LEVEL] = row[OMP_REGION_LEVEL];
        add_block(pass, "region", row[OMP_REGION_BODY], &regions->fact);
    }
}

static void add_tasks(OpenmpPass *pass)
{
    const Query *query = pass->sink->query;
    if (query->filter && !query_fits(query, pass->sink->recording, &omp_tasks_table))
        return;
    g_autoptr(FactRows) tasks = fact_rows_open(pass->sink, query, &omp_tasks_table);
    while (fact_rows_next(tasks)) {
        tasks->fact.values[PARALLEL_WORK] = tasks->row[OMP_TASK_WORK];
        tasks->fact.values[PARALLEL_WAIT] = tasks->row[OMP_TASK_WAIT];
        add_block(pass, "task", tasks->row[OMP_TASK_BODY], &tasks->fact);
    }
}

static void add_gap(FactSink *sink, uint64_t start, uint64_t end)
{
    Fact fact = {{start, end - start},
                 SCOPE_WHOLE_RUN,
                 .labels = {fact_text(sink, "serial"), fact_text(sink, "outside of any region")}};
    fact.values[PARALLEL_WALL] = fact.values[PARALLEL_SERIAL] = end - start;
    if (start < end)
        fact_add(sink, &fact);
}

/* Serial time is what neither a region nor a pause covers. */
static void add_serial_time(FactSink *sink)
{
    g_autoptr(GArray) covered = recording_stretches(sink->recording, true);
    guint pause_count = covered->len;
    g_autoptr(FactRows) regions = fact_rows_open(sink, &(Query){0}, &omp_regions_table);
    while (fact_rows_next(regions))
        g_array_append_val(covered, regions->fact.extent);
    if (covered->len == pause_count)
        return;
    g_array_sort(covered, compare_leading_key);
    Extent run = recording_extent(sink->recording);
    uint64_t from = run.start;
    for (guint i = 0; i < covered->len; i++) {
        Extent extent = g_array_index(covered, Extent, i);
        add_gap(sink, from, MIN(extent.start, run.start + run.length));
        from = MAX(from, extent.start + extent.length);
    }
    add_gap(sink, from, run.start + run.length);
}

static void gather(FactSink *sink)
{
    while (facts_next_recording(sink)) {
        g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
        add_regions(&(OpenmpPass){sink, names});
        add_tasks(&(OpenmpPass){sink, names});
        if (!filter_has_conditions(sink->query->filter))
            add_serial_time(sink);
        facts_add_run(sink, PARALLEL_RUN);
    }
}

const FactKind openmp_facts = {
    .gather = gather,
    .label_count = PARALLEL_LABELS,
    .text_labels = FACT_BIT(PARALLEL_LABELS) - 1,
    .value_count = PARALLEL_VALUES,
    .spread_values = FACT_BIT(PARALLEL_CALLS) - 1,
    .peak_values = FACT_BIT(PARALLEL_THREADS) | FACT_BIT(PARALLEL_LEVEL),
};
