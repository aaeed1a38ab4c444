/* Surveys each recording, and runs the rules over it. */
#include "analysis/findings/survey.h"

#include "analysis/path/path_doubt.h"
#include "base/clock.h"
#include "query/path/poll_loops.h"
#include "query/path/wake_graph.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"
#include "util/id_map.h"

#define LEAST_COST_NS (5 * NS_PER_MS)

enum { LEAST_COST_PERCENT = 3, LATE_DIVISOR = 5 };

/* A rule that knows a cause comes before those that would only say where its time is. */
static Rule *const rules[] = {
    find_slow_stage, find_contended_locks, find_zone_tails, find_imbalance,   find_gc_pauses,
    find_small_io,   find_heap_growth,     find_crowding,   find_allocations, find_kernel_time,
    find_waits,      find_slow_program,    find_hot_code,
};

bool cost_is_notable(uint64_t cost_ns, uint64_t run_ns)
{
    return cost_ns >= MAX(LEAST_COST_NS, run_ns / 100 * LEAST_COST_PERCENT);
}

static void clear_finding(void *pointer)
{
    RunFinding *finding = pointer;
    g_free(finding->function);
    g_free(finding->place);
    g_free(finding->evidence);
    g_free(finding->options);
}

static int compare_costs(const void *left, const void *right)
{
    uint64_t first = ((const RunFinding *)left)->cost_ns;
    uint64_t second = ((const RunFinding *)right)->cost_ns;
    return (first < second) - (first > second);
}

void findings_add(Findings *findings, RunFinding finding)
{
    RunFinding *same = NULL;
    for (guint i = 0; i < findings->list->len; i++) {
        RunFinding *known = &g_array_index(findings->list, RunFinding, i);
        same =
            g_str_equal(known->name, finding.name) && g_str_equal(known->function, finding.function)
                ? known
                : same;
    }
    if (same) {
        same->cost_ns += finding.cost_ns;
        clear_finding(&finding);
    } else {
        g_array_append_val(findings->list, finding);
    }
    g_array_sort(findings->list, compare_costs);
}

bool survey_report(RunSurvey *survey, RunFinding finding)
{
    finding.cost_ns = MIN(finding.cost_ns, survey->wall_ns);
    bool is_notable = cost_is_notable(finding.cost_ns, survey->scale_ns);
    if (is_notable)
        findings_add(survey->findings, finding);
    else
        clear_finding(&finding);
    return is_notable;
}

static void add_share(RunSurvey *survey, IdMap *positions, uint64_t process, PathShare share)
{
    uint32_t *position = id_map_slot(positions, share.stack, (uint32_t)share.state);
    if (*position) {
        g_array_index(survey->shares, PathShare, *position - 1).ns += share.ns;
    } else {
        CodeSite site = survey_site(survey, share.stack);
        share.site = site;
        /* With every wake-up known, a wait on a futex that none has ended was for a time limit. They
         * are not known where the program makes the call itself, as Go does. */
        share.has_timed_out = survey->has_wakeups && share.state == WAIT_FUTEX && *site.call;
        *position = g_array_append_val(survey->shares, share)->len;
    }
    void *key = GSIZE_TO_POINTER(process);
    uint64_t before_ns = GPOINTER_TO_SIZE(g_hash_table_lookup(survey->by_process, key));
    if (share.state == PATH_COMPUTING)
        g_hash_table_insert(survey->by_process, key, GSIZE_TO_POINTER(before_ns + share.ns));
}

static void add_path(RunSurvey *survey, PathDoubt *doubt)
{
    IdMap positions = {0};
    g_autoptr(Scan) scan =
        query_scan(&survey->query, survey->recording, &critical_path_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        add_share(survey, &positions, row[PATH_PROCESS],
                  (PathShare){row[PATH_STACK], row[PATH_STATE], row[PATH_DURATION]});
        path_doubt_take(doubt, row);
    }
    id_map_clear(&positions);
}

/* With `doubt`, the samples that it rules out are left out. */
static void add_samples(RunSurvey *survey, const PathDoubt *doubt)
{
    IdMap positions = {0};
    double scale = (double)survey->scale_ns / (double)MAX(survey->cpu_ns, 1);
    g_autoptr(Scan) scan =
        query_scan(&survey->query, survey->recording, &samples_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        double ns = (double)row[SAMPLE_WEIGHT] * (doubt ? path_doubt_scale(doubt, row) : scale);
        add_share(survey, &positions, row[SAMPLE_PROCESS],
                  (PathShare){row[SAMPLE_STACK], PATH_COMPUTING, (uint64_t)ns});
    }
    id_map_clear(&positions);
}

static void add_presumed_sleep(void *context, const uint64_t *wait, uint64_t ns)
{
    RunSurvey *survey = context;
    PathShare share = {wait[WAIT_STACK], WAIT_SLEEP, ns, survey_site(survey, wait[WAIT_STACK]),
                       .is_presumed = true};
    g_array_append_val(survey->shares, share);
}

/* A thread that sleeps through the run while others work only sets its length, unless they are done before it. */
static void judge_path(RunSurvey *survey, PathDoubt *doubt, uint64_t late_cpu_ns)
{
    uint64_t state_ns[PATH_STATE_COUNT] = {0};
    uint64_t blind_ns = 0;
    uint64_t timed_ns = 0;
    for (guint i = 0; i < survey->shares->len; i++) {
        const PathShare *share = &g_array_index(survey->shares, PathShare, i);
        state_ns[share->state] += share->ns;
        if (share->has_timed_out)
            timed_ns += share->ns;
        else if (wait_may_have_waker(share->state))
            blind_ns += share->ns;
    }
    bool others_worked = survey->cpu_ns > state_ns[PATH_COMPUTING] + survey->wall_ns / 10;
    GHashTable *loops = poll_loops_of(survey->recording);
    bool may_have_polled = g_hash_table_size(loops);
    bool only_slept = !may_have_polled && others_worked &&
                      state_ns[WAIT_SLEEP] + timed_ns > survey->wall_ns / 5 * 4 &&
                      late_cpu_ns > state_ns[PATH_COMPUTING] + survey->wall_ns / LATE_DIVISOR / 10;
    survey->findings->blind_ns += blind_ns;
    if (!only_slept && !survey->has_wakeups &&
        ((others_worked && blind_ns > survey->wall_ns / 10) ||
         state_ns[WAIT_FUTEX] + state_ns[WAIT_PIPE] > survey->wall_ns / 4))
        survey_hint(survey, NULL,
                    "--wakeups would follow the critical path through locks, pipes and sockets");
    survey->is_by_cpu = only_slept || may_have_polled || blind_ns > survey->wall_ns / 4;
    if (!survey->is_by_cpu)
        return;
    uint64_t narrowed_ns = doubt && !only_slept && !may_have_polled ? path_doubt_narrow(doubt) : 0;
    survey->scale_ns = narrowed_ns ? narrowed_ns : MIN(survey->wall_ns, survey->cpu_ns);
    survey->basis = narrowed_ns || may_have_polled ? "of the work that may be on the critical path"
                                                   : "of the CPU time";
    for (guint i = 0; i < survey->shares->len; i++) {
        PathShare *share = &g_array_index(survey->shares, PathShare, i);
        const PollLoop *loop = g_hash_table_lookup(loops, GSIZE_TO_POINTER(share->stack));
        share->may_be_poll = loop && (share->state == WAIT_SLEEP || share->has_timed_out);
        share->has_timed_out &= !share->may_be_poll;
        if (share->may_be_poll)
            survey->poll_round_ns = MAX(survey->poll_round_ns, poll_loop_round_ns(loop));
        share->ns =
            share->state == PATH_COMPUTING ||
                    (only_slept && (share->state == WAIT_SLEEP || share->state == WAIT_FUTEX))
                ? 0
                : share->ns;
    }
    g_hash_table_remove_all(survey->by_process);
    add_samples(survey, narrowed_ns ? doubt : NULL);
    if (doubt && !survey->has_wakeups)
        path_doubt_visit_sleeps(doubt, add_presumed_sleep, survey);
}

static void add_recording(Findings *findings, const Query *query, Recording *recording)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, recording);
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(PathShare));
    g_autoptr(GHashTable) by_process = g_hash_table_new(NULL, NULL);
    RunSurvey survey = {{one, .style = query->style},     recording,        findings,
                        recording_recorded_ns(recording), .shares = shares, by_process};
    survey.query.style.hides_inlined = true;
    Extent extent = recording_extent(recording);
    uint64_t late_time =
        recording_start(recording) + extent.start + extent.length - extent.length / LATE_DIVISOR;
    uint64_t late_cpu_ns = 0;
    g_autoptr(Scan) samples =
        scan_open(recording, &samples_table, COLUMN_BIT(SAMPLE_TIME) | COLUMN_BIT(SAMPLE_WEIGHT));
    for (const RowBuffer *rows; (rows = scan_next(samples));) {
        for (size_t i = 0; i < rows->count; i++) {
            uint64_t weight_ns = rows->columns[SAMPLE_WEIGHT][i];
            survey.cpu_ns += weight_ns;
            late_cpu_ns += rows->columns[SAMPLE_TIME][i] >= late_time ? weight_ns : 0;
        }
    }
    /* An imported profile may have no times. */
    survey.scale_ns = survey.wall_ns = survey.wall_ns ? survey.wall_ns : survey.cpu_ns;
    findings->wall_ns += survey.wall_ns;
    survey.has_wakeups = recording_setting(recording, WAKEUPS_SETTING);
    survey.basis = "of the critical path";
    g_autoptr(PathDoubt) doubt =
        recording_table(recording, waits_table.name) ? path_doubt_new(recording) : NULL;
    if (doubt)
        add_path(&survey, doubt);
    else
        g_array_append_vals(
            shares, &(PathShare){0, WAIT_UNKNOWN, survey.wall_ns, survey_site(&survey, 0)}, 1);
    judge_path(&survey, doubt, late_cpu_ns);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        rules[i](&survey);
}

Findings *findings_new(const Query *query)
{
    Findings *findings = g_new(Findings, 1);
    *findings = (Findings){g_array_new(false, false, sizeof(RunFinding)), g_ptr_array_new()};
    g_array_set_clear_func(findings->list, clear_finding);
    for (guint i = 0; i < query->recordings->len; i++)
        add_recording(findings, query, query->recordings->pdata[i]);
    return findings;
}

void findings_free(Findings *findings)
{
    g_array_unref(findings->list);
    g_ptr_array_unref(findings->hints);
    g_free(findings);
}
