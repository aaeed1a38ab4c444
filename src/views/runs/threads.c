/* The threads and processes views: the weight of each. */
#include "query/scan/owners.h"
#include "query/scan/runs.h"
#include "tables/tasks.h"
#include "util/id_map.h"
#include "views/core/summary.h"

typedef struct OwnerSum {
    uint64_t process;
    uint64_t thread;
    uint64_t weight;
    Recording *recording; /* the last that has it, for its name */
} OwnerSum;

typedef struct OwnerSums {
    bool tells_threads_apart;
    IdMap positions; /* counted from 1 */
    GArray *sums;
    Recording *recording;
    guint run;
} OwnerSums;

static void add_events(void *context, const Events *events)
{
    OwnerSums *owners = context;
    for (size_t i = 0; i < events->count; i++) {
        if (!events->weight[i])
            continue;
        OwnerSum key = {events->process[i], owners->tells_threads_apart ? events->thread[i] : 0};
        uint32_t *position =
            id_map_slot(&owners->positions, key.thread << 32 | key.process, owners->run);
        if (!*position)
            *position = g_array_append_val(owners->sums, key)->len;
        OwnerSum *sum = &g_array_index(owners->sums, OwnerSum, *position - 1);
        sum->weight += events->weight[i];
        sum->recording = owners->recording;
    }
}

static Result *fill(Result *result, const Query *query, bool by_thread)
{
    g_autoptr(GArray) sums = g_array_new(false, false, sizeof(OwnerSum));
    OwnerSums owners = {by_thread, .sums = sums};
    for (guint i = 0; i < query->recordings->len; i++) {
        owners.recording = query->recordings->pdata[i];
        owners.run = runs_first_position(query->recordings, i);
        query_visit(query, owners.recording, EVENT_OWNER, add_events, &owners);
    }
    id_map_clear(&owners.positions);
    for (guint i = 0; i < sums->len; i++) {
        const OwnerSum *sum = &g_array_index(sums, OwnerSum, i);
        const Owner *process = recording_process(sum->recording, sum->process);
        const Owner *thread = recording_thread(sum->recording, sum->thread);
        Cell pid = cell_count(process->system_id);
        Cell total = cell_count(sum->weight);
        if (by_thread)
            result_add_row(result, (Cell[]){pid, cell_count(thread->system_id), total,
                                            cell_text(thread->name), cell_text(process->name),
                                            cell_text(process->command)});
        else
            result_add_row(result, (Cell[]){pid, total, cell_text(process->name),
                                            cell_text(process->command)});
        result->whole += sum->weight;
    }
    size_t total = (size_t)result_column_with(result, LOOK_SHARE);
    const size_t total_then_name[] = {total, total + 1};
    result_sort(result, WITH_COUNT(total_then_name));
    return result;
}

static Result *build_threads(const ViewRequest *request, GError **error)
{
    (void)error;
    const ResultColumn columns[] = {
        {"pid", CELL_INTEGER},
        {"tid", CELL_INTEGER},
        {"total", CELL_INTEGER, request->query.metric->unit, LOOK_SHARE | LOOK_BAR},
        {"thread", CELL_TEXT},
        {"process", CELL_TEXT, .look = LOOK_HIDDEN},
        {"command", CELL_TEXT, .look = LOOK_MINOR},
    };
    return fill(result_new(WITH_COUNT(columns)), &request->query, true);
}

static Result *build_processes(const ViewRequest *request, GError **error)
{
    (void)error;
    const ResultColumn columns[] = {
        {"pid", CELL_INTEGER},
        {"total", CELL_INTEGER, request->query.metric->unit, LOOK_SHARE | LOOK_BAR},
        {"process", CELL_TEXT},
        {"command", CELL_TEXT, .look = LOOK_MINOR},
    };
    return fill(result_new(WITH_COUNT(columns)), &request->query, false);
}

/* In a build or a script, the functions of one program are spread over many processes. */
static void summarize_programs(const View *view, Summary *summary)
{
    enum { MANY_PROCESSES = 8, TOP_PROGRAMS = 6 };
    extern const View groups_view;
    (void)view;
    if (summary->load.hardly_ran ||
        recording_count_rows(summary->recording, &processes_table) < MANY_PROCESSES)
        return;
    summary_add_view(&groups_view, summary,
                     (ViewRequest){.max_rows = TOP_PROGRAMS, .by = "process_name"});
}

const View threads_view = {
    .name = "threads",
    .doc = "the share of each thread",
    .build = build_threads,
    .roles = BUILT_INTO_PAGE,
};

const View processes_view = {
    .name = "processes",
    .doc = "the share of each process",
    .build = build_processes,
    .roles = BUILT_INTO_PAGE,
    .summarize = summarize_programs,
    .section = SUMMARY_PROGRAMS,
};
