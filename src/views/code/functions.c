/* The functions, images and lines views: the weight of each, alone and with what it calls. */
#include "query/call_tree.h"
#include "views/code/code_finder.h"
#include "views/core/summary.h"

typedef void RowAdder(Result *result, const Function *function, FunctionSum sum);

static void add_all(const CallTree *tree, Result *result, RowAdder *add)
{
    result->whole = tree->nodes[0].total;
    g_autofree FunctionSum *sums = call_tree_sum_functions(tree);
    for (uint32_t id = 0; id < function_set_count(tree->functions); id++)
        add(result, function_set_get(tree->functions, id), sums[id]);
}

enum { FUNCTION, IMAGE, SELF, TOTAL, FILE_NAME, LINE };

static void add_function(Result *result, const Function *function, FunctionSum sum)
{
    result_add_row(result, (Cell[]){cell_text(function->name), cell_text(function->image),
                                    cell_count(sum.self), cell_count(sum.total),
                                    cell_text(function->declared_in), cell_count(function->line)});
}

/* `listed` has the functions that have rows. */
static void add_unhit(const ViewRequest *request, FunctionSet *listed, Result *result)
{
    g_autoptr(CodeFinder) code = code_finder_new(&request->paths);
    g_autoptr(GArray) places = query_places(&request->query, &(uint64_t){0});
    code_finder_add_unhit(code, &request->query.style, places);
    for (guint i = 0; i < places->len; i++) {
        const Place *place = &g_array_index(places, Place, i);
        uint32_t id = function_set_add_name(listed, place->recording, &place->name, GRAIN_FUNCTION);
        if (id == result_row_count(result))
            add_function(result, function_set_get(listed, id), (FunctionSum){0});
    }
}

static Result *list_functions(const ViewRequest *request, Grain grain)
{
    const char *unit = request->query.metric->unit;
    bool has_lines = grain == GRAIN_LINE;
    const ResultColumn columns[] = {
        [FUNCTION] = {"function", CELL_TEXT},
        [IMAGE] = {"image", CELL_TEXT, .look = has_lines ? LOOK_HIDDEN : LOOK_MINOR},
        [SELF] = {"self", CELL_INTEGER, unit, LOOK_SHARE | LOOK_BAR},
        [TOTAL] = {"total", CELL_INTEGER, unit, LOOK_SHARE},
        [FILE_NAME] = {"file", CELL_TEXT, .look = has_lines ? LOOK_TAIL : LOOK_HIDDEN},
        [LINE] = {"line", CELL_INTEGER, .look = LOOK_SPARSE},
    };
    Result *result = result_new(columns, has_lines ? LINE + 1 : LINE);
    g_autoptr(CallTree) tree = call_tree_build_at(&request->query, grain, true);
    add_all(tree, result, add_function);
    if (request->lists_unhit)
        add_unhit(request, tree->functions, result);
    static const size_t order[] = {SELF, TOTAL, FUNCTION, IMAGE};
    result_sort(result, WITH_COUNT(order));
    return result;
}

static Result *build_functions(const ViewRequest *request, GError **error)
{
    (void)error;
    return list_functions(request, GRAIN_FUNCTION);
}

static void summarize_functions(const View *view, Summary *summary)
{
    if (!summary->load.hardly_ran)
        summary_add_rows(view, summary);
}

static Result *build_lines(const ViewRequest *request, GError **error)
{
    (void)error;
    return list_functions(request, GRAIN_LINE);
}

static void add_image(Result *result, const Function *image, FunctionSum sum)
{
    result_add_row(result,
                   (Cell[]){cell_text(image->name), cell_count(sum.self), cell_count(sum.total)});
}

static Result *build_images(const ViewRequest *request, GError **error)
{
    (void)error;
    const char *unit = request->query.metric->unit;
    const ResultColumn columns[] = {
        {"image", CELL_TEXT},
        {"self", CELL_INTEGER, unit, LOOK_SHARE | LOOK_BAR},
        {"total", CELL_INTEGER, unit, LOOK_SHARE},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(CallTree) tree = call_tree_build_at(&request->query, GRAIN_IMAGE, true);
    add_all(tree, result, add_image);
    static const size_t order[] = {1, 2, 0};
    result_sort(result, WITH_COUNT(order));
    return result;
}

const View functions_view = {
    .name = "functions",
    .doc = "each function's own share, and its total with all that it calls",
    .build = build_functions,
    .options = TAKES_UNHIT,
    .roles = BUILT_INTO_PAGE,
    .summarize = summarize_functions,
    .section = SUMMARY_TIME,
};

const View images_view = {
    .name = "images",
    .doc = "the share of each executable and library",
    .build = build_images,
    .roles = BUILT_INTO_PAGE,
};

const View lines_view = {
    .name = "lines",
    .doc = "the heaviest source lines",
    .build = build_lines,
    .roles = BUILT_INTO_PAGE,
};
