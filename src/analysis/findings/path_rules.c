/* The rules that go by where the critical path's time is. */
#include "analysis/brief_command.h"
#include "analysis/findings/survey.h"
#include "analysis/heap/heap_digest.h"
#include "analysis/path/what_if.h"
#include "query/path/critical_path.h"
#include "query/recorded_metrics.h"
#include "tables/io.h"
#include "tables/locks.h"
#include "tables/resources.h"
#include "tables/tasks.h"

/* Code that is merely hot is priced at what tuning mostly gives. */
enum { TUNING_DIVISOR = 4, LEAST_PROCESSES = 3 };

typedef bool ShareTest(const PathShare *share);

/* Takes the shares that pass out of the survey, and returns the heaviest functions among them. */
static GArray *claim(RunSurvey *survey, ShareTest *test, uint64_t *whole_ns)
{
    g_autoptr(GHashTable) sums = site_sums_new();
    for (guint i = 0; i < survey->shares->len; i++) {
        PathShare *share = &g_array_index(survey->shares, PathShare, i);
        if (!share->ns || share->site.is_overhead || !test(share))
            continue;
        site_sums_add(sums, share->site.function, &share->site, share->ns);
        *whole_ns += share->ns;
        share->ns = 0;
    }
    return site_sums_top(sums);
}

static Amount share_of(const RunSurvey *survey, uint64_t ns)
{
    return format_share((double)ns / (double)MAX(survey->scale_ns, 1));
}

static char *options_for(const RunSurvey *survey, const char *view, const char *function)
{
    g_autofree char *options =
        g_strconcat("--view ", view, survey->is_by_cpu ? "" : " --metric critical", NULL);
    return options_for_function(options, function);
}

static bool is_allocating(const PathShare *share)
{
    return share->state == PATH_COMPUTING && share->site.is_in_allocator;
}

/* Frees take time too, but it is the allocations that can be done without. */
static SiteSum top_allocator(const RunSurvey *survey, bool has_heap)
{
    g_autoptr(GHashTable) sums = site_sums_new();
    Query query = survey->query;
    query.metric = built_in_metric("alloc_count");
    g_autofree uint64_t *counts = has_heap ? query_stack_weights(&query, survey->recording) : NULL;
    for (guint stack = 0; counts && stack < recording_stacks(survey->recording)->stacks->len;
         stack++) {
        CodeSite site = counts[stack] ? survey_site(survey, stack) : (CodeSite){0};
        if (counts[stack])
            site_sums_add(sums, site.function, &site, counts[stack]);
    }
    for (guint i = 0; !counts && i < survey->shares->len; i++) {
        const PathShare *share = &g_array_index(survey->shares, PathShare, i);
        if (is_allocating(share) && !strstr(share->site.call, "free") &&
            !strstr(share->site.call, "delete"))
            site_sums_add(sums, share->site.function, &share->site, share->ns);
    }
    g_autoptr(GArray) top = site_sums_top(sums);
    return top->len ? g_array_index(top, SiteSum, 0) : (SiteSum){0};
}

void find_allocations(RunSurvey *survey)
{
    uint64_t whole_ns = 0;
    uint64_t overhead_ns = 0;
    for (guint i = 0; i < survey->shares->len; i++) {
        const PathShare *share = &g_array_index(survey->shares, PathShare, i);
        whole_ns += is_allocating(share) && !share->site.is_overhead ? share->ns : 0;
        overhead_ns += share->site.is_overhead ? share->ns : 0;
    }
    /* Tracing the heap must not hide its own subject. */
    if (!cost_is_notable(whole_ns / 2, survey->scale_ns - MIN(survey->scale_ns, overhead_ns)))
        return;
    HeapTotals totals = recording_has_table(survey->recording, &heap_events_table)
                            ? heap_totals_of(survey->recording)
                            : (HeapTotals){0};
    SiteSum top = top_allocator(survey, totals.allocated.count);
    g_autoptr(GArray) claimed = claim(survey, is_allocating, &(uint64_t){0});
    top = top.name || !claimed->len ? top : g_array_index(claimed, SiteSum, 0);
    if (!top.name)
        return;
    g_autofree char *detail =
        totals.allocated.count
            ? g_strdup_printf("%s makes %s of the %s allocations", top.name, AMOUNT(top.ns, ""),
                              AMOUNT(totals.allocated.count, ""))
            : g_strdup_printf("%s allocates most", top.name);
    findings_add(
        survey->findings,
        (RunFinding){"allocations",
                     "reuse the blocks, keep small ones on the stack, or take them from a pool",
                     whole_ns, g_strdup(top.name), site_place(&top.site),
                     g_strdup_printf("allocating and freeing take %s %s, and %s",
                                     share_of(survey, whole_ns).text, survey->basis, detail),
                     totals.allocated.count ? g_strdup("--view callers --metric alloc_count")
                                            : options_for(survey, "tree", top.name)});
    survey_hint(survey, &heap_events_table,
                "--heap would count the allocations, and tell the temporary ones");
}

static bool is_faulting(const PathShare *share)
{
    const char *call = share->site.call;
    return share->state == WAIT_PAGE_FAULT ||
           (share->state == PATH_COMPUTING && share->site.is_in_kernel &&
            (!*call || strstr(call, "memset") || strstr(call, "memcpy") ||
             strstr(call, "memmove")));
}

static bool is_calling_kernel(const PathShare *share)
{
    return share->state == PATH_COMPUTING && share->site.is_in_kernel && *share->site.call;
}

void find_kernel_time(RunSurvey *survey)
{
    enum { MOST_FAULT_NS = 5000 };
    uint64_t fault_count = 0;
    g_autoptr(Scan) scan = scan_open(survey->recording, &resources_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        fault_count += row[RESOURCE_MINOR_FAULTS] + 100 * row[RESOURCE_MAJOR_FAULTS];
    uint64_t whole_ns = 0;
    g_autoptr(GArray) faulting = claim(survey, is_faulting, &whole_ns);
    const SiteSum *top = (const SiteSum *)(void *)faulting->data;
    if (faulting->len && whole_ns <= fault_count * MOST_FAULT_NS &&
        cost_is_notable(whole_ns / 2, survey->scale_ns))
        survey_report(
            survey,
            (RunFinding){"page_faults",
                         "touch less memory, reuse it rather than map it anew, or use huge pages",
                         whole_ns, g_strdup(top->name), site_place(&top->site),
                         g_strdup_printf("page faults take %s %s, most of them in %s",
                                         share_of(survey, whole_ns).text, survey->basis, top->name),
                         g_strdup("--view resources")});
    g_autoptr(GArray) calling = claim(survey, is_calling_kernel, &whole_ns);
    for (guint i = 0; i < calling->len; i++) {
        const SiteSum *sum = &g_array_index(calling, SiteSum, i);
        if (!cost_is_notable(sum->ns / TUNING_DIVISOR, survey->scale_ns))
            continue;
        survey_report(survey,
                      (RunFinding){"system_calls", "make fewer calls, by buffering or batching",
                                   sum->ns, g_strdup(sum->name), site_place(&sum->site),
                                   g_strdup_printf("%s spends %s %s in the kernel, under %s",
                                                   sum->name, share_of(survey, sum->ns).text,
                                                   survey->basis, sum->site.call),
                                   options_for(survey, "callers", sum->name)});
        survey_hint(survey, &io_calls_table, "--io would count the calls and their sizes, by file");
    }
}

static bool is_on_lock(const PathShare *share)
{
    return share->state == WAIT_FUTEX && share->site.is_in_lock;
}

static bool is_asleep(const PathShare *share)
{
    return share->state == WAIT_SLEEP && !share->is_presumed && !share->may_be_poll;
}

static bool may_be_poll(const PathShare *share)
{
    return share->may_be_poll;
}

static bool sleeps_behind_path(const PathShare *share)
{
    return share->is_presumed;
}

static bool has_timed_out(const PathShare *share)
{
    return share->has_timed_out;
}

/* A wait costs only as much as it outlasts the next longest path. */
static void limit_to_savings(const RunSurvey *survey, const GArray *top,
                             uint64_t costs_ns[MAX_CANDIDATES])
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(WhatIf));
    for (guint i = 0; i < MAX_CANDIDATES && cost_is_notable(costs_ns[i], survey->wall_ns); i++)
        g_array_append_vals(candidates, &(WhatIf){g_array_index(top, SiteSum, i).name}, 1);
    if (!candidates->len || !critical_path_may_branch(survey->recording))
        return;
    double most_ns[MAX_CANDIDATES];
    what_if_gone(&survey->query, survey->recording, candidates, most_ns);
    for (guint i = 0; i < candidates->len; i++)
        costs_ns[i] = MIN(costs_ns[i], (uint64_t)most_ns[i]);
}

static bool is_on_file(const PathShare *share)
{
    return share->state == WAIT_FILE;
}

/* One that waits in accept or poll is idle. */
static bool is_on_network(const PathShare *share)
{
    return share->state == WAIT_SOCKET && !strstr(share->site.call, "accept");
}

static char *describe_wait(const RunSurvey *survey, const SiteSum *sum, const char *what,
                           uint64_t cost_ns)
{
    return g_strdup_printf(
        "%s %s for %s of the critical path%s", sum->name, what, SHARE_OF_RUN(survey, sum->ns),
        cost_ns < sum->ns / 10 * 9 ? ", and the cost is the part that other work does not fill"
                                   : "");
}

void find_waits(RunSurvey *survey)
{
    static const struct {
        ShareTest *test;
        const char *name, *what, *remedy;
        const Table *table;
        const char *hint;
    } kinds[] = {
        {is_on_lock, "lock", "waits for a lock", "hold the lock for less time, or split it",
         &lock_waits_table, "--locks would name the lock and its holder"},
        {is_asleep, "sleep", "sleeps", "wait for the event itself rather than for time to pass"},
        {may_be_poll, "sleep", "sleeps, perhaps only to poll,",
         "wait for the event itself rather than for time to pass"},
        {sleeps_behind_path, "sleep", "sleeps, while another thread seems to wait on it,",
         "wait for the event itself rather than for time to pass"},
        {has_timed_out, "sleep", "waits, and no thread wakes it,",
         "wait for the event itself rather than for a time limit"},
        {is_on_file, "file_wait", "waits for files",
         "sync less often, read ahead, or overlap the I/O with other work", &io_calls_table,
         "--io would name the files"},
        {is_on_network, "socket_wait", "waits on a socket",
         "make fewer round trips, or have several under way at once", &io_calls_table,
         "--io would name the peers"},
    };
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        g_autoptr(GArray) top = claim(survey, kinds[kind].test, &(uint64_t){0});
        bool is_presumed = kinds[kind].test == sleeps_behind_path;
        size_t count = MIN(top->len, MAX_CANDIDATES);
        uint64_t costs_ns[MAX_CANDIDATES] = {0};
        for (size_t i = 0; i < count; i++)
            costs_ns[i] = MIN(g_array_index(top, SiteSum, i).ns,
                              kinds[kind].test == may_be_poll ? survey->poll_round_ns : UINT64_MAX);
        if (kinds[kind].test != is_on_lock && !is_presumed)
            limit_to_savings(survey, top, costs_ns);
        for (size_t i = 0; i < count; i++) {
            const SiteSum *sum = &g_array_index(top, SiteSum, i);
            if (cost_is_notable(costs_ns[i], survey->wall_ns) &&
                survey_report(
                    survey, (RunFinding){kinds[kind].name, kinds[kind].remedy, costs_ns[i],
                                         g_strdup(sum->name), site_place(&sum->site),
                                         describe_wait(survey, sum, kinds[kind].what, costs_ns[i]),
                                         options_for_function(
                                             is_presumed ? "--view callers --metric wall"
                                                         : "--view callers --metric critical",
                                             sum->name)}) &&
                kinds[kind].hint)
                survey_hint(survey, kinds[kind].table, kinds[kind].hint);
        }
    }
}

/* In a build or a pipeline, the user can change a command sooner than a function. */
void find_slow_program(RunSurvey *survey)
{
    if (recording_count_rows(survey->recording, &processes_table) <= LEAST_PROCESSES)
        return;
    g_autoptr(GHashTable) programs = site_sums_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, survey->by_process);
    for (void *id, *ns; g_hash_table_iter_next(&iterator, &id, &ns);) {
        const Owner *process = recording_process(survey->recording, GPOINTER_TO_SIZE(id));
        if (*process->name != '[')
            site_sums_add(programs, process->name, &(CodeSite){.line = GPOINTER_TO_UINT(id)},
                          GPOINTER_TO_SIZE(ns))
                ->count++;
    }
    g_autoptr(GArray) top = site_sums_top(programs);
    for (guint i = 0; g_hash_table_size(programs) > 1 && i < top->len; i++) {
        const SiteSum *sum = &g_array_index(top, SiteSum, i);
        g_autofree char *command =
            brief_command(recording_process(survey->recording, sum->site.line));
        survey_report(
            survey,
            (RunFinding){
                "slow_program",
                "split its work so that the parts run side by side, or give it cheaper options",
                sum->ns / TUNING_DIVISOR, g_strdup(sum->name), g_strdup(""),
                g_strdup_printf("%s takes %s %s%s%s, while the run uses %.1f processors; the cost "
                                "is a quarter of its time",
                                sum->count > 1 ? sum->name : command,
                                share_of(survey, sum->ns).text, survey->basis,
                                sum->count > 1 ? ", longest in " : "",
                                sum->count > 1 ? command : "",
                                (double)survey->cpu_ns / (double)MAX(survey->wall_ns, 1)),
                g_strdup(survey->is_by_cpu ? "--view processes" : "--view critical")});
    }
}

static bool is_computing(const PathShare *share)
{
    return share->state == PATH_COMPUTING;
}

void find_hot_code(RunSurvey *survey)
{
    g_autoptr(GArray) top = claim(survey, is_computing, &(uint64_t){0});
    for (guint i = 0; i < top->len; i++) {
        const SiteSum *sum = &g_array_index(top, SiteSum, i);
        bool is_unnamed = g_str_equal(sum->name, NAME_GENERATED);
        survey_report(
            survey,
            (RunFinding){
                "hot_code",
                is_unnamed
                    ? "have the program write a perf map or a jitdump file, to name this code"
                    : "call it less, or tune its hottest lines",
                sum->ns / TUNING_DIVISOR, g_strdup(sum->name), site_place(&sum->site),
                g_strdup_printf("%s computes for %s %s, and the cost is a quarter of that",
                                sum->name, share_of(survey, sum->ns).text, survey->basis),
                options_for(survey, "lines", sum->name)});
    }
}
