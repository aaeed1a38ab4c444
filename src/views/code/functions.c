/* The functions, images and lines views: the weight of each, alone and with what it calls. */
#include "query/call_tree.h"
#include "views/code/code_finder.h"
#include "views/core/view.h"

typedef void RowAdder(Result *result, const Function *function, FunctionSum sum);

static void add_all(const Query *query, Grain grain, Result *result, RowAdder *add)
{
    g_autoptr(CallTree) tree = call_tree_build_at(query, grain, TREE_FOLDS_RECURSION);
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

static void add_unhit(const ViewRequest *request, Result *result)
{
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t row = 0; row < result_row_count(result); row++) {
        const Cell *cells = result_row(result, row);
        g_hash_table_add(listed, g_strconcat(cells[IMAGE].text, "/", cells[FUNCTION].text, NULL));
    }
    g_autoptr(CodeFinder) code = code_finder_new(&request->paths);
    g_autoptr(GArray) places = query_places(&request->query, &(uint64_t){0});
    code_finder_add_unhit(code, &request->query.style, places);
    for (guint i = 0; i < places->len; i++) {
        const FrameName *name = &g_array_index(places, Place, i).name;
        if (g_hash_table_add(listed, g_strconcat(name->image, "/", name->function, NULL)))
            add_function(result, &(Function){name->function, name->image, name->declared_in},
                         (FunctionSum){0});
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
    add_all(&request->query, grain, result, add_function);
    if (request->lists_unhit)
        add_unhit(request, result);
    static const size_t order[] = {SELF, TOTAL, FUNCTION, IMAGE};
    result_sort(result, WITH_COUNT(order));
    return result;
}

Result *build_functions_view(const ViewRequest *request, GError **error)
{
    (void)error;
    return list_functions(request, GRAIN_FUNCTION);
}

Result *build_lines_view(const ViewRequest *request, GError **error)
{
    (void)error;
    return list_functions(request, GRAIN_LINE);
}

static void add_image(Result *result, const Function *image, FunctionSum sum)
{
    result_add_row(result,
                   (Cell[]){cell_text(image->name), cell_count(sum.self), cell_count(sum.total)});
}

Result *build_images_view(const ViewRequest *request, GError **error)
{
    (void)error;
    const char *unit = request->query.metric->unit;
    const ResultColumn columns[] = {
        {"image", CELL_TEXT},
        {"self", CELL_INTEGER, unit, LOOK_SHARE | LOOK_BAR},
        {"total", CELL_INTEGER, unit, LOOK_SHARE},
    };
    Result *result = result_new(WITH_COUNT(columns));
    add_all(&request->query, GRAIN_IMAGE, result, add_image);
    static const size_t order[] = {1, 2, 0};
    result_sort(result, WITH_COUNT(order));
    return result;
}
