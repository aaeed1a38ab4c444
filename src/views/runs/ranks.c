/* The ranks view: each function's least, mean and most weight over the ranks of an MPI job. */
#include "base/search.h"
#include "query/call_tree.h"
#include "query/scan/run_facts.h"
#include "query/scan/runs.h"
#include "tables/run.h"
#include "util/failure.h"
#include "util/units.h"
#include "views/core/view.h"

typedef struct RankFile {
    uint64_t rank;
    Recording *recording;
} RankFile;

/* Ranks are taken in turn, and are known here by their turns. */
typedef struct RankSpread {
    uint64_t least;
    uint64_t most;
    uint64_t sum;
    guint least_turn;
    guint most_turn;
    guint next_turn;
} RankSpread;

typedef struct FunctionSpread {
    RankSpread self;
    RankSpread total;
} FunctionSpread;

typedef struct MpiJob {
    FunctionSet *functions;
    GArray *spreads; /* of FunctionSpread, by function */
    GArray *ranks;   /* by turn */
    RankSpread whole;
    Result *result;
} MpiJob;

static void take_weight(RankSpread *spread, guint turn, uint64_t weight)
{
    if (!turn || weight < spread->least) {
        spread->least = weight;
        spread->least_turn = turn;
    }
    if (weight > spread->most) {
        spread->most = weight;
        spread->most_turn = turn;
    }
    spread->sum += weight;
    spread->next_turn = turn + 1;
}

/* A rank that never ran the function has a weight of 0 there. */
static void skip_to(RankSpread *spread, guint turn)
{
    if (spread->next_turn < turn)
        take_weight(spread, spread->next_turn, 0);
}

static void add_weight(RankSpread *spread, guint turn, uint64_t weight)
{
    skip_to(spread, turn);
    take_weight(spread, turn, weight);
}

static FunctionSpread *spread_of(MpiJob *job, const Function *function)
{
    uint32_t id = function_set_add(job->functions, function);
    g_array_set_size(job->spreads, (guint)function_set_count(job->functions));
    return &g_array_index(job->spreads, FunctionSpread, id);
}

static void add_rank(MpiJob *job, const Query *query, uint64_t rank)
{
    guint turn = job->ranks->len;
    g_array_append_val(job->ranks, rank);
    g_autoptr(CallTree) tree = call_tree_build(query);
    g_autofree FunctionSum *sums = call_tree_sum_functions(tree);
    add_weight(&job->whole, turn, tree->nodes[0].total);
    for (uint32_t id = 0; id < function_set_count(tree->functions); id++) {
        FunctionSpread *spread = spread_of(job, function_set_get(tree->functions, id));
        add_weight(&spread->self, turn, sums[id].self);
        add_weight(&spread->total, turn, sums[id].total);
    }
}

static Cell rank_cell(const MpiJob *job, guint turn)
{
    return cell_count(g_array_index(job->ranks, uint64_t, turn));
}

static Cell mean_cell(const MpiJob *job, const RankSpread *spread)
{
    return cell_count((spread->sum + job->ranks->len / 2) / job->ranks->len);
}

static void add_row(const MpiJob *job, uint32_t id)
{
    const Function *function = function_set_get(job->functions, id);
    RankSpread *self = &g_array_index(job->spreads, FunctionSpread, id).self;
    RankSpread *total = &g_array_index(job->spreads, FunctionSpread, id).total;
    skip_to(self, job->ranks->len);
    skip_to(total, job->ranks->len);
    result_add_row(job->result,
                   (Cell[]){cell_text(function->name), cell_text(function->image),
                            cell_count(self->sum), cell_count(total->sum), cell_count(self->least),
                            mean_cell(job, self), cell_count(self->most),
                            rank_cell(job, self->least_turn), rank_cell(job, self->most_turn),
                            cell_count(total->least), mean_cell(job, total),
                            cell_count(total->most), rank_cell(job, total->least_turn),
                            rank_cell(job, total->most_turn)});
}

static void describe(const MpiJob *job, const Query *query)
{
    Result *result = job->result;
    const RankSpread *whole = &job->whole;
    const char *unit = query->metric->unit;
    result->whole = whole->sum;
    result->title = g_strdup_printf(
        "%s: %s in %u rank%s, from %s in rank %d to %s in rank %d", query->metric->doc,
        format_amount((double)whole->sum, unit).text, job->ranks->len,
        job->ranks->len == 1 ? "" : "s", format_amount((double)whole->least, unit).text,
        (int)rank_cell(job, whole->least_turn).integer,
        format_amount((double)whole->most, unit).text,
        (int)rank_cell(job, whole->most_turn).integer);
    result_add_note(result, "least, mean and most are of a function's own weight in one rank; the "
                            "total ones include what it calls.");
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        const char *count = recording_setting(recording, RANK_COUNT_SETTING);
        if (!count || g_ascii_strtoull(count, NULL, 10) == job->ranks->len)
            continue;
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("%s is from a job of %s ranks, and these files have %u; "
                                        "name all the files of one job, and no others",
                                        recording->path, count, job->ranks->len));
        return;
    }
}

static Result *new_result(const char *unit)
{
    const ResultColumn columns[] = {
        {"function", CELL_TEXT},
        {"image", CELL_TEXT, .look = LOOK_MINOR},
        {"self", CELL_INTEGER, unit, LOOK_HIDDEN},
        {"total", CELL_INTEGER, unit, LOOK_HIDDEN},
        {"least", CELL_INTEGER, unit},
        {"mean", CELL_INTEGER, unit},
        {"most", CELL_INTEGER, unit},
        {"least_rank", CELL_INTEGER, "", LOOK_HIDDEN},
        {"most_rank", CELL_INTEGER, ""},
        {"total_least", CELL_INTEGER, unit},
        {"total_mean", CELL_INTEGER, unit},
        {"total_most", CELL_INTEGER, unit},
        {"total_least_rank", CELL_INTEGER, "", LOOK_HIDDEN},
        {"total_most_rank", CELL_INTEGER, "", LOOK_HIDDEN},
    };
    return result_new(WITH_COUNT(columns));
}

static Result *build(const ViewRequest *request, GError **error)
{
    const GPtrArray *recordings = request->query.recordings;
    g_autofree RankFile *members = g_new(RankFile, recordings->len);
    for (guint i = 0; i < recordings->len; i++) {
        Recording *recording = recordings->pdata[i];
        int rank = recording_rank(recording);
        if (rank < 0) {
            fail(error, "%s: has no MPI rank; record with: mpirun -n N kymo record -- PROGRAM",
                 recording->path);
            return NULL;
        }
        members[i] = (RankFile){(uint64_t)rank, recording};
    }
    qsort(members, recordings->len, sizeof *members, compare_leading_key);
    g_autoptr(FunctionSet) functions = function_set_new();
    g_autoptr(GArray) spreads = g_array_new(false, true, sizeof(FunctionSpread));
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint64_t));
    MpiJob job = {functions, spreads, ranks, .result = new_result(request->query.metric->unit)};
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    Query query = request->query;
    query.recordings = files;
    for (guint i = 0; i < recordings->len; i++) {
        g_ptr_array_add(files, members[i].recording);
        if (i + 1 < recordings->len && members[i + 1].rank == members[i].rank)
            continue;
        add_rank(&job, &query, members[i].rank);
        g_ptr_array_set_size(files, 0);
    }
    for (guint id = 0; id < spreads->len; id++)
        add_row(&job, id);
    static const size_t order[] = {2, 3, 0, 1};
    result_sort(job.result, WITH_COUNT(order));
    describe(&job, &request->query);
    return job.result;
}

static bool are_ranks(const Query *query)
{
    return recordings_are_ranks(query->recordings);
}

const View ranks_view = {
    .name = "ranks",
    .doc = "each function's least, mean and most over the ranks of an MPI job",
    .build = build,
    .roles = REPLACES_DEFAULT,
    .is_called_for = are_ranks,
};
