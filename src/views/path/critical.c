/* The critical view, which tells the path, and the what-if view, which prices changes to it. */
#include "analysis/brief_command.h"
#include "analysis/path/story.h"
#include "analysis/path/what_if.h"
#include "query/path/critical_path.h"
#include "query/scan/run_facts.h"
#include "tables/tasks.h"
#include "util/units.h"
#include "views/core/view.h"

#include <math.h>

#define USUAL_FASTER_SHARE 0.5
#define NOTABLE_SHARE 0.1
#define NOTABLE_RANGE_SHARE 0.02

static char *doing_of(const StoryStep *step)
{
    uint64_t state_ns[PATH_STATE_COUNT];
    uint64_t whole_ns = 0;
    for (size_t state = 0; state < PATH_STATE_COUNT; state++)
        whole_ns += state_ns[state] = step->state_ns[state];
    GString *text = g_string_new(NULL);
    for (int rank = 0; rank < 2 && whole_ns; rank++) {
        size_t most = 0;
        for (size_t state = 0; state < PATH_STATE_COUNT; state++)
            most = state_ns[state] > state_ns[most] ? state : most;
        double share = (double)state_ns[most] / (double)whole_ns;
        if (rank && share < NOTABLE_SHARE)
            break;
        g_string_append_printf(text, "%s%s", rank ? ", " : "",
                               column_state_name(&critical_path_table.columns[PATH_STATE], most));
        if (share < 1 - NOTABLE_SHARE)
            g_string_append_printf(text, " %.0f%%", 100 * share);
        state_ns[most] = 0;
    }
    return g_string_free(text, false);
}

/* Time that no sample found has its row at the thread's end, and may not fit into a brief step. */
static double processors_in(Recording *recording, const StoryStep *step)
{
    const char *setting = recording_setting(recording, "cpus");
    double count =
        round(10.0 * (double)step->cpu_ns / (double)MAX(step->end - step->start, 1)) / 10;
    return setting ? MIN(count, g_ascii_strtod(setting, NULL)) : count;
}

static void add_step(Result *result, Recording *recording, const StoryStep *step)
{
    const Owner *thread = recording_thread(recording, step->thread);
    const Owner *process = recording_process(recording, thread->process);
    g_autofree char *brief = brief_command(process);
    g_autofree char *who =
        step->other_count   ? g_strdup_printf("%s, and %u more", brief, step->other_count)
        : step->is_in_turns ? g_strdup_printf("%s, in several threads", brief)
        : thread->system_id == process->system_id
            ? g_strdup(brief)
            : g_strdup_printf("thread %" G_GUINT64_FORMAT " (%s)", thread->system_id, thread->name);
    g_autofree char *doing = doing_of(step);
    result_add_row(result,
                   (Cell[]){cell_count(step->start - recording_start(recording)),
                            cell_count(step->critical_ns),
                            {.real = processors_in(recording, step)},
                            cell_text(who),
                            cell_text(step->function),
                            cell_text(doing),
                            cell_text(step->handover < WAKE_KIND_COUNT
                                          ? column_state_name(&wakeups_table.columns[WAKEUP_KIND],
                                                              step->handover)
                                          : ""),
                            cell_count(process->system_id),
                            cell_count(thread->system_id),
                            cell_text(process->name),
                            cell_text(thread->name),
                            cell_text(process->command)});
    result->whole += step->critical_ns;
}

/* Returns the share of the path that is waits whose waker --wakeups may name, if that is notable; or else 0. */
static double blind_share(Recording *recording, const uint64_t state_ns[PATH_STATE_COUNT])
{
    uint64_t whole_ns = 1;
    uint64_t blind_ns = 0;
    for (size_t state = 0; state < PATH_STATE_COUNT; state++) {
        whole_ns += state_ns[state];
        blind_ns += state != WAIT_UNKNOWN && wait_may_have_waker(state) ? state_ns[state] : 0;
    }
    double share = (double)blind_ns / (double)whole_ns;
    return share > NOTABLE_SHARE && !recording_setting(recording, WAKEUPS_SETTING) ? share : 0;
}

static double blind_share_of_steps(Recording *recording, const GArray *steps)
{
    uint64_t state_ns[PATH_STATE_COUNT] = {0};
    for (guint i = 0; i < steps->len; i++)
        for (size_t state = 0; state < PATH_STATE_COUNT; state++)
            state_ns[state] += g_array_index(steps, StoryStep, i).state_ns[state];
    return blind_share(recording, state_ns);
}

static double blind_share_of_path(const Query *query, Recording *recording)
{
    if (recording_setting(recording, WAKEUPS_SETTING))
        return 0;
    uint64_t state_ns[PATH_STATE_COUNT] = {0};
    g_autoptr(Scan) scan = query_scan(query, recording, &critical_path_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        if (row[PATH_STATE] < PATH_STATE_COUNT)
            state_ns[row[PATH_STATE]] += row[PATH_DURATION];
    return blind_share(recording, state_ns);
}

static void warn_of_blind_waits(Result *result, Recording *recording, double share)
{
    if (!share)
        return;
    g_autofree char *busiest =
        brief_command(recording_process(recording, story_busiest_process(recording)));
    g_ptr_array_add(
        result->warnings,
        g_strdup_printf(
            "%s of the path is waits whose waker is not known; record with --wakeups to follow it "
            "through locks, pipes and sockets. The busiest process was %s",
            format_share(share).text, busiest));
}

static Result *build_critical(const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    ColumnLook in_order = request->zone ? LOOK_HIDDEN : 0;
    const ResultColumn columns[] = {
        {"time", CELL_INTEGER, "ns", LOOK_KEY | LOOK_IN_PLACE | in_order},
        {"duration", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_FIRM},
        {"processors", CELL_REAL, "", in_order},
        {"step", CELL_TEXT},
        {"function", CELL_TEXT},
        {"doing", CELL_TEXT},
        {"handover", CELL_TEXT, .look = LOOK_MINOR | in_order},
        {"pid", CELL_INTEGER, .look = LOOK_HIDDEN},
        {"tid", CELL_INTEGER, .look = LOOK_HIDDEN},
        {"process", CELL_TEXT, .look = LOOK_HIDDEN},
        {"thread", CELL_TEXT, .look = LOOK_HIDDEN},
        {"command", CELL_TEXT, .look = LOOK_HIDDEN},
    };
    (void)error;
    Result *result = result_new(WITH_COUNT(columns));
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        g_autoptr(GArray) steps = story_of(query, recording, request->zone);
        for (guint at = 0; at < steps->len; at++)
            if (g_array_index(steps, StoryStep, at).critical_ns)
                add_step(result, recording, &g_array_index(steps, StoryStep, at));
        warn_of_blind_waits(result, recording, blind_share_of_steps(recording, steps));
    }
    if (request->zone)
        result_sort(result, (size_t[]){1}, 1);
    result_add_note(result, "--metric critical gives the path's functions and stacks, and --view "
                            "what-if what a change would save.");
    return result;
}

/* With one thread, the path is that thread. */
static bool is_called_for(const Query *query)
{
    return query->recordings->len == 1 && critical_path_may_branch(query->recordings->pdata[0]);
}

const View critical_view = {
    .name = "critical",
    .doc = "the chain of threads and processes that decides the wall time, step by step",
    .build = build_critical,
    .metric = "critical",
    .options = TAKES_ZONE | HAS_ONE_METRIC,
    .is_called_for = is_called_for,
    .panel_title = "Critical path",
};

static void note_shortage(const Query *query, Result *result)
{
    uint64_t runnable_ns = 0;
    for (guint i = 0; i < query->recordings->len; i++) {
        g_autoptr(Scan) scan = scan_open(query->recordings->pdata[i], &waits_table,
                                         COLUMN_BIT(WAIT_STATE) | COLUMN_BIT(WAIT_DURATION));
        for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
            runnable_ns += row[WAIT_STATE] == WAIT_RUNNABLE ? row[WAIT_DURATION] : 0;
    }
    if ((double)runnable_ns > NOTABLE_SHARE * (double)result->whole)
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("threads waited %s for a processor, so each saving is only "
                                        "a bound: it holds if that queueing stays as it was",
                                        format_amount((double)runnable_ns, "ns").text));
}

static Cell saving_cell(double ns, uint64_t whole_ns)
{
    return cell_count((uint64_t)CLAMP(ns, 0, (double)MIN(whole_ns, INT64_MAX / 2)));
}

static Result *tabulate_savings(const GArray *candidates, uint64_t whole_ns)
{
    const WhatIf *all = (const void *)candidates->data;
    bool has_range = false;
    for (guint i = 0; i < candidates->len; i++)
        has_range |= all[i].most_ns - all[i].least_ns > NOTABLE_RANGE_SHARE * (double)whole_ns;
    ColumnLook bar = LOOK_SHARE | LOOK_BAR | LOOK_FIRM;
    const ResultColumn columns[] = {
        {"saving", CELL_INTEGER, "ns", has_range ? LOOK_HIDDEN : bar},
        {"at_most", CELL_INTEGER, "ns", has_range ? bar : LOOK_HIDDEN},
        {"at_least", CELL_INTEGER, "ns", has_range ? LOOK_FIRM : LOOK_HIDDEN},
        {"critical", CELL_INTEGER, "ns"},
        {"function", CELL_TEXT},
        {"kind", CELL_TEXT, .look = LOOK_MINOR},
    };
    Result *result = result_new(WITH_COUNT(columns));
    result->whole = whole_ns;
    for (guint i = 0; i < candidates->len; i++)
        result_add_row(result, (Cell[]){saving_cell(all[i].saving_ns, whole_ns),
                                        saving_cell(all[i].most_ns, whole_ns),
                                        saving_cell(all[i].least_ns, whole_ns),
                                        cell_count(all[i].critical_ns), cell_text(all[i].name),
                                        cell_text(all[i].is_program ? "program" : "function")});
    result_sort(result, (size_t[]){has_range, 0, 3, 4}, 4);
    if (has_range)
        g_ptr_array_add(result->warnings,
                        g_strdup("the recording leaves open who waited for whom, so each saving is "
                                 "known only to lie between at_least and at_most"));
    return result;
}

static Result *build_what_if(const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    double share = request->faster_share ? request->faster_share : USUAL_FASTER_SHARE;
    g_autoptr(GArray) candidates = what_if_candidates(query, request->functions);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    if (request->functions && !candidates->len && !request->is_one_of_many)
        return view_fail_function(request->functions->pdata[0], "time", none, error);
    uint64_t whole_ns = 0;
    bool has_wakeups = true;
    g_autofree double *blind_shares = g_new(double, query->recordings->len);
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        blind_shares[i] = blind_share_of_path(query, recording);
        what_if_replay(query, recording, share,
                       blind_shares[i] && recording_count_rows(recording, &threads_table) > 1,
                       candidates);
        whole_ns += recording_recorded_ns(recording);
        has_wakeups &= recording_setting(recording, WAKEUPS_SETTING) != NULL;
    }
    Result *result = tabulate_savings(candidates, whole_ns);
    g_autofree char *subject =
        g_strdup_printf("Time saved if each took %g%% less, of %s", 100 * share,
                        format_amount((double)result->whole, "ns").text);
    result->title = view_title_of(query, subject);
    if (!has_wakeups)
        result_add_note(result, "Without --wakeups, the replay lacks the handovers through locks, "
                                "pipes and local sockets.");
    for (guint i = 0; i < query->recordings->len; i++)
        warn_of_blind_waits(result, query->recordings->pdata[i], blind_shares[i]);
    note_shortage(query, result);
    return result;
}

/* It takes a replay, so it is made only when it is asked for. */
static bool is_never_called_for(const Query *query)
{
    (void)query;
    return false;
}

const View what_if_view = {
    .name = "what-if",
    .doc = "how much sooner the run would end if a function or a program were --faster",
    .build = build_what_if,
    .metric = "critical",
    .options = TAKES_FUNCTION | TAKES_FASTER | HAS_ONE_METRIC,
    .is_called_for = is_never_called_for,
};
