/* The rules that go by one kind of data each. */
#include "analysis/events/tail.h"
#include "analysis/events/zone_lengths.h"
#include "analysis/findings/survey.h"
#include "analysis/heap/heap_digest.h"
#include "analysis/pipeline/pipeline.h"
#include "analysis/timeline/row_names.h"
#include "base/clock.h"
#include "query/scan/run_facts.h"
#include "tables/events.h"
#include "tables/gc.h"
#include "tables/io.h"
#include "tables/locks.h"
#include "tables/openmp.h"
#include "tables/resources.h"

static const CodeSite no_site = {"", "", ""};

/* Returns a table for site_in. */
static GHashTable *known_sites_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static const CodeSite *site_in(const RunSurvey *survey, GHashTable *known, uint64_t stack)
{
    CodeSite *site = g_hash_table_lookup(known, GSIZE_TO_POINTER(stack));
    if (!site)
        g_hash_table_insert(known, GSIZE_TO_POINTER(stack),
                            site =
                                g_memdup2((CodeSite[]){survey_site(survey, stack)}, sizeof *site));
    return site;
}

/* A pipeline runs for a set time, and its other stages wait by design. */
void find_slow_stage(RunSurvey *survey)
{
    if (!recording_has_table(survey->recording, &transfers_table))
        return;
    g_autoptr(Pipeline) pipeline = pipeline_new(survey->recording, NULL, NS_PER_SECOND);
    pipeline_read_until(pipeline, UINT64_MAX);
    g_autoptr(GPtrArray) stages = pipeline_judge(pipeline);
    for (guint i = 0; i < stages->len; i++) {
        const Stage *stage = stages->pdata[i];
        if (stage->is_bottleneck && stage_busy_share(stage) > 0 &&
            survey_report(
                survey,
                (RunFinding){
                    "bottleneck", "make this stage faster, or run several of it",
                    (uint64_t)(stage_busy_share(stage) *
                               (double)stage->sums.phase_ns[PHASE_STEADY]),
                    g_strdup(stage->name), g_strdup(""),
                    g_strdup_printf(
                        "the stage %s is busy for %s of the time, and sets the pipeline's rate",
                        stage->name, format_share(stage_busy_share(stage)).text),
                    g_strdup("--view pipeline")}))
            survey_claim_waits(survey, NULL);
    }
}

/* Threads wait side by side, so the cost is what one of them waited on average. */
void find_contended_locks(RunSurvey *survey)
{
    g_autoptr(GHashTable) known = known_sites_new();
    g_autoptr(GHashTable) locks = site_sums_new();
    g_autoptr(GHashTable) waiters = site_sums_new();
    IdMap threads = {0};
    uint64_t wanted = ALL_COLUMNS;
    g_autoptr(RowNames) names = row_names_new(survey->recording, &lock_blames_table, &wanted);
    g_autoptr(Scan) scan = scan_open(survey->recording, &lock_blames_table, wanted);
    for (const RowBuffer *rows; (rows = scan_next(scan));) {
        for (size_t i = 0; i < rows->count; i++) {
            const char *name = row_names_at(names, rows, i);
            uint64_t ns = rows->columns[LOCK_DURATION][i];
            SiteSum *sum = site_sums_add(
                locks, name, site_in(survey, known, rows->columns[LOCK_HOLDER_STACK][i]), ns);
            site_sums_add(waiters, name, site_in(survey, known, rows->columns[LOCK_STACK][i]), ns);
            uint32_t *is_seen =
                id_map_slot(&threads, (uintptr_t)sum, (uint32_t)rows->columns[LOCK_THREAD][i]);
            sum->count += !*is_seen;
            *is_seen = true;
        }
    }
    id_map_clear(&threads);
    g_autoptr(GArray) top = site_sums_top(locks);
    for (guint i = 0; i < top->len; i++) {
        const SiteSum *sum = &g_array_index(top, SiteSum, i);
        const CodeSite *waiter = &((SiteSum *)g_hash_table_lookup(waiters, sum->name))->site;
        const CodeSite *holder = *sum->site.function ? &sum->site : waiter;
        /* Each of many brief threads may have waited in its turn. */
        uint64_t ns = MAX(sum->ns / MIN(sum->count, MAX(sum->ns / MAX(survey->wall_ns, 1), 1) + 1),
                          sum->ns / sum->count);
        if (!cost_is_notable(ns, survey->wall_ns) ||
            !survey_report(
                survey,
                (RunFinding){
                    "lock", "hold the lock for less time, or split it", ns,
                    g_strdup(holder->function), site_place(holder),
                    g_strdup_printf(
                        "threads wait %s in all for the lock %s, longest in %s while %s holds it",
                        AMOUNT(sum->ns, "ns"), sum->name, waiter->function,
                        *sum->site.function ? holder->function : "another thread"),
                    g_strdup("--view locks")}))
            continue;
        survey_claim_waits(survey, holder->function);
        survey_claim_waits(survey, waiter->function);
    }
}

static void report_tail(RunSurvey *survey, const char *zone)
{
    g_autoptr(Tail) tail = tail_new(&survey->query, zone);
    if (!tail || !tail->causes->len)
        return;
    const TailCause *first = tail->causes->pdata[0];
    const TailCause *second = tail->causes->len > 1 ? tail->causes->pdata[1] : NULL;
    second = second && 4 * tail_excess_ns(second) > tail_excess_ns(first) ? second : NULL;
    double excess_ns =
        (double)tail->slow_count * (tail->mean_ns[SLOW_GROUP] - tail->mean_ns[TYPICAL_GROUP]);
    g_autofree char *quoted = g_shell_quote(zone);
    if (excess_ns <= 0 ||
        !survey_report(
            survey,
            (RunFinding){
                "slow_spans", "move that work out of the request, or spread it over many",
                (uint64_t)excess_ns, g_strdup(first->function), g_strdup(""),
                g_strdup_printf(
                    "the slowest 1%% of %s take %s each against a typical %s, because of %s%s%s",
                    zone, AMOUNT(tail->mean_ns[SLOW_GROUP], "ns"),
                    AMOUNT(tail->mean_ns[TYPICAL_GROUP], "ns"), first->function,
                    second ? " and " : "", second ? second->function : ""),
                g_strconcat("--view tail --zone=", quoted, NULL)}))
        return;
    survey_claim_waits(survey, first->function);
    if (second)
        survey_claim_waits(survey, second->function);
}

/* Zones inside one another have the same tail, so only the worst is told. */
void find_zone_tails(RunSurvey *survey)
{
    enum { LEAST_SPANS = 100, LEAST_RATIO = 4, LEAST_SLOW_NS = 100000 };
    g_autoptr(GHashTable) zones = zone_lengths_new(&survey->query, "*");
    const char *worst = NULL;
    uint64_t most_ns = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, zones);
    for (void *name, *pointer; g_hash_table_iter_next(&iterator, &name, &pointer);) {
        Ranking *lengths = pointer;
        uint64_t slow_ns = lengths->count >= LEAST_SPANS ? ranking_percentile(lengths, 99.5) : 0;
        if (slow_ns < MAX(LEAST_RATIO * ranking_percentile(lengths, 50), LEAST_SLOW_NS) ||
            slow_ns * lengths->count <= most_ns)
            continue;
        most_ns = slow_ns * lengths->count;
        worst = name;
    }
    if (worst)
        report_tail(survey, worst);
}

void find_imbalance(RunSurvey *survey)
{
    g_autoptr(GHashTable) regions = site_sums_new();
    uint64_t wanted = ALL_COLUMNS;
    g_autoptr(RowNames) names = row_names_new(survey->recording, &omp_regions_table, &wanted);
    g_autoptr(Scan) scan = scan_open(survey->recording, &omp_regions_table, wanted);
    for (const RowBuffer *rows; (rows = scan_next(scan));)
        for (size_t i = 0; i < rows->count; i++)
            site_sums_add(regions, row_names_at(names, rows, i), &no_site,
                          rows->columns[OMP_REGION_SAVING][i])
                ->count += rows->columns[OMP_REGION_WAIT][i];
    g_autoptr(GArray) top = site_sums_top(regions);
    for (guint i = 0; i < top->len; i++) {
        const SiteSum *sum = &g_array_index(top, SiteSum, i);
        const char *place = g_str_has_suffix(sum->name, ")") ? g_strrstr(sum->name, " (") : NULL;
        survey_report(
            survey,
            (RunFinding){
                "imbalance", "share the work out evenly, as with schedule(dynamic)", sum->ns,
                g_strndup(sum->name, place ? (size_t)(place - sum->name) : strlen(sum->name)),
                place ? g_strndup(place + 2, strlen(place) - 3) : g_strdup(""),
                g_strdup_printf("threads wait %s for the slowest one in the parallel region %s",
                                AMOUNT(sum->count, "ns"), sum->name),
                g_strdup("--view openmp")});
    }
    const GArray *images = recording_frames(survey->recording)->images;
    for (guint i = 1; i < images->len; i++) {
        const char *path =
            recording_string(survey->recording, g_array_index(images, ImageEntry, i).path);
        if (image_has_name(path, "libgomp") || image_has_name(path, "libomp"))
            survey_hint(survey, &omp_regions_table,
                        "--openmp would show the imbalance of each parallel region");
    }
}

void find_gc_pauses(RunSurvey *survey)
{
    g_autoptr(GHashTable) collectors = site_sums_new();
    g_autoptr(Scan) scan = scan_open(survey->recording, &gc_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        site_sums_add(collectors, recording_string(survey->recording, row[GC_COLLECTOR]), &no_site,
                      row[GC_DURATION])
            ->count++;
    g_autoptr(GArray) top = site_sums_top(collectors);
    for (guint i = 0; i < top->len; i++) {
        const SiteSum *sum = &g_array_index(top, SiteSum, i);
        survey_report(
            survey, (RunFinding){"gc_pauses", "allocate less, or give the collector a larger heap",
                                 sum->ns, g_strdup(sum->name), g_strdup(""),
                                 g_strdup_printf(
                                     "%s pauses of %s take %s of the run, and the longest %s",
                                     AMOUNT(sum->count, ""), sum->name,
                                     SHARE_OF_RUN(survey, sum->ns), AMOUNT(sum->largest_ns, "ns")),
                                 g_strdup("--view gc")});
    }
}

static void claim_calls(RunSurvey *survey, const char *function)
{
    for (guint i = 0; i < survey->shares->len; i++) {
        PathShare *share = &g_array_index(survey->shares, PathShare, i);
        share->ns =
            *share->site.call && g_str_equal(share->site.function, function) ? 0 : share->ns;
    }
}

/* A call that blocks is not slow for being small, and a socket's messages have their own sizes. */
void find_small_io(RunSurvey *survey)
{
    enum { SMALL_BYTES = 128, MANY_CALLS = 1000, MANY_OPENINGS = 100, MOST_CALL_NS = 20000 };
    g_autoptr(GHashTable) known = known_sites_new();
    g_autoptr(GHashTable) small = site_sums_new();
    g_autoptr(GHashTable) files = site_sums_new();
    g_autoptr(Scan) scan = scan_open(survey->recording, &io_calls_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint64_t bytes = row[IO_READ_BYTES] + row[IO_WRITE_BYTES];
        const char *file = recording_string(survey->recording, row[IO_FILE]);
        const CodeSite *site = site_in(survey, known, row[IO_STACK]);
        if (*file != '/' && !g_str_has_prefix(file, "pipe:"))
            continue;
        if (bytes && bytes <= SMALL_BYTES) {
            SiteSum *sum =
                site_sums_add(small, site->function, site, MIN(row[IO_DURATION], MOST_CALL_NS));
            sum->count++;
            sum->bytes += bytes;
        }
        site_sums_add(files, file, site, MIN(row[IO_DURATION], MOST_CALL_NS))->count +=
            g_str_equal(column_state_name(&io_calls_table.columns[IO_CALL], row[IO_CALL]), "open");
    }
    g_autoptr(GArray) top = site_sums_top(small);
    for (guint i = 0; i < top->len; i++) {
        const SiteSum *sum = &g_array_index(top, SiteSum, i);
        if (sum->count >= MANY_CALLS &&
            survey_report(
                survey,
                (RunFinding){
                    "small_io", "gather the bytes in a buffer, and read or write that whole",
                    sum->ns, g_strdup(sum->name), site_place(&sum->site),
                    g_strdup_printf("%s makes %s reads or writes of %s each", sum->name,
                                    AMOUNT(sum->count, ""),
                                    AMOUNT((double)sum->bytes / (double)sum->count, "bytes")),
                    g_strdup("--view io --by size")}))
            claim_calls(survey, sum->name);
    }
    g_autoptr(GArray) opened = site_sums_top(files);
    for (guint i = 0; i < opened->len; i++) {
        const SiteSum *sum = &g_array_index(opened, SiteSum, i);
        if (sum->count >= MANY_OPENINGS &&
            survey_report(survey, (RunFinding){"repeated_io",
                                               "open and read the file once, and keep what it says",
                                               sum->ns, g_strdup(sum->site.function),
                                               site_place(&sum->site),
                                               g_strdup_printf("%s is opened %s times", sum->name,
                                                               AMOUNT(sum->count, "")),
                                               g_strdup("--view io")}))
            claim_calls(survey, sum->site.function);
    }
}

/* It is told however little time it costs, which is that of faulting the pages in. */
void find_heap_growth(RunSurvey *survey)
{
    enum { LEAST_BYTES = 4 << 20, BYTES_PER_NS = 4, LEAST_RISES = CHART_SLICES * 3 / 4 };
    if (!recording_has_table(survey->recording, &heap_events_table))
        return;
    HeapTotals totals = heap_totals_of(survey->recording);
    if (totals.leaked.bytes < MAX(LEAST_BYTES, totals.peak_bytes / 2))
        return;
    HeapHistory history = heap_history_of(&survey->query);
    size_t rise_count = 0;
    for (size_t i = 1; i < CHART_SLICES; i++)
        rise_count += history.slices[i].bytes >
                      history.slices[i - 1].bytes + history.peak.bytes / CHART_SLICES / 8;
    if (rise_count < LEAST_RISES)
        return;
    Query query = survey->query;
    query.metric = built_in_metric("leak_bytes");
    g_autofree uint64_t *bytes = query_stack_weights(&query, survey->recording);
    size_t most = 0;
    for (size_t stack = 0; stack < recording_stacks(survey->recording)->stacks->len; stack++)
        most = bytes[stack] > bytes[most] ? stack : most;
    CodeSite site = survey_site(survey, most);
    findings_add(
        survey->findings,
        (RunFinding){"heap_growth", "free the blocks, or bound the cache that holds them",
                     MIN(history.peak.bytes / BYTES_PER_NS, survey->wall_ns),
                     g_strdup(site.function), site_place(&site),
                     g_strdup_printf(
                         "the heap grows all through the run, to %s, and %s is never freed",
                         AMOUNT(history.peak.bytes, "bytes"), AMOUNT(totals.leaked.bytes, "bytes")),
                     g_strdup("--view callers --metric leak_bytes")});
}

/* Queueing itself wastes nothing. The switches do, with the caches that they leave cold. */
void find_crowding(RunSurvey *survey)
{
    enum { SWITCH_NS = 5000, LEAST_THREADS_EACH = 3 };
    const char *setting = recording_setting(survey->recording, "cpus");
    uint64_t cpus = MAX(setting ? g_ascii_strtoull(setting, NULL, 10) : 1, 1);
    uint64_t runnable_ns = 0;
    uint64_t switch_count = 0;
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) waits = scan_open(survey->recording, &waits_table,
                                      COLUMN_BIT(WAIT_STATE) | COLUMN_BIT(WAIT_DURATION));
    while (scan_next_row(waits, row))
        runnable_ns += row[WAIT_STATE] == WAIT_RUNNABLE ? row[WAIT_DURATION] : 0;
    double wanting = (double)(runnable_ns + survey->cpu_ns) / (double)MAX(survey->wall_ns, 1);
    if (wanting < (double)cpus * LEAST_THREADS_EACH) {
        if (runnable_ns > survey->wall_ns / 4)
            survey_hint(survey, NULL,
                        "threads waited for a processor for much of the run; a quieter machine "
                        "would give truer times");
        return;
    }
    g_autoptr(Scan) resources = scan_open(survey->recording, &resources_table, ALL_COLUMNS);
    while (scan_next_row(resources, row))
        switch_count += row[RESOURCE_INVOLUNTARY_SWITCHES] + row[RESOURCE_VOLUNTARY_SWITCHES];
    findings_add(
        survey->findings,
        (RunFinding){
            "too_many_threads", "run about as many busy threads or jobs as there are processors",
            MIN(switch_count * SWITCH_NS / cpus, survey->wall_ns), g_strdup(NAME_RUNNABLE),
            g_strdup(""),
            g_strdup_printf("%.0f threads want %s processors on average, and switch %s times",
                            wanting, AMOUNT(cpus, ""), AMOUNT(switch_count, "")),
            g_strdup("--view states")});
}
