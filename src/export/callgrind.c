/* The Callgrind format, with an event for each metric. It holds calls and not stacks, so the tree is
 * summed by line and by the function that is called there. */
#include "base/search.h"
#include "export/core/catalog.h"
#include "export/core/exporter.h"
#include "export/core/selection.h"
#include "query/scan/run_facts.h"
#include "util/printable.h"

#include <inttypes.h>

/* Readers total a function by the calls to it, so even the outermost needs a caller: function 0. */
#define NAME_ROOT "[root]"

typedef struct Cost {
    uint32_t function;
    uint32_t line;
    uint32_t callee; /* or 0 for the line's own cost */
    uint32_t first_value;
} Cost;

typedef struct Graph {
    FILE *out;
    Catalog *catalog;
    const GPtrArray *metrics;
    guint metric;
    GArray *weights; /* by call, then by metric */
    GArray *costs;
    GArray *values;
    IdMap cost_ids;
    GHashTable *names[3]; /* the numbers of those that have been written; see put_position */
} Graph;

typedef enum NameKind { OBJECT_NAMES, FILE_NAMES, FUNCTION_NAMES } NameKind;

static uint64_t *weights_of(const Graph *graph, uint32_t call)
{
    return &g_array_index(graph->weights, uint64_t, (size_t)call * graph->metrics->len);
}

static void add_events(void *context, const Events *events)
{
    const PartVisit *part = context;
    Graph *graph = part->context;
    Catalog *catalog = graph->catalog;
    for (size_t i = 0; i < events->count; i++) {
        if (!events->weight[i])
            continue;
        uint32_t stack = catalog_add(catalog, part->recording, events->stack[i]);
        if (graph->weights->len < catalog->calls->len * graph->metrics->len)
            g_array_set_size(graph->weights, catalog->calls->len * graph->metrics->len);
        weights_of(graph, catalog_stack(catalog, stack)->call)[graph->metric] += events->weight[i];
    }
}

static void charge(Graph *graph, uint32_t call, uint32_t callee, const uint64_t *weights)
{
    const CatalogLine *line =
        catalog_line(graph->catalog, catalog_call(graph->catalog, call)->line);
    /* Readers would take lines of another file for another function. */
    bool has_line =
        call && g_str_equal(line->file, catalog_function(graph->catalog, line->function)->file);
    Cost cost = {line->function, has_line ? line->number : 0, callee, graph->values->len};
    uint32_t *id = id_map_slot(&graph->cost_ids, (uint64_t)cost.function << 32 | cost.line, callee);
    if (!*id) {
        *id = g_array_append_val(graph->costs, cost)->len;
        g_array_set_size(graph->values, graph->values->len + graph->metrics->len);
    }
    uint32_t first = g_array_index(graph->costs, Cost, *id - 1).first_value;
    for (guint i = 0; weights && i < graph->metrics->len; i++)
        g_array_index(graph->values, uint64_t, first + i) += weights[i];
}

/* Leaves each call's weights as its totals. A recursive call costs nothing, since the outer call of
 * the same function has its cost already. */
static void charge_tree(Graph *graph)
{
    const Catalog *catalog = graph->catalog;
    uint32_t count = catalog->calls->len;
    g_autofree uint32_t *next_child = g_new0(uint32_t, count);
    g_autofree uint32_t *next_sibling = g_new0(uint32_t, count);
    g_autofree uint32_t *open_calls = g_new0(uint32_t, catalog->functions->len);
    for (uint32_t call = count - 1; call > 0; call--) {
        uint32_t parent = catalog_call(catalog, call)->parent;
        next_sibling[call] = next_child[parent];
        next_child[parent] = call;
    }
    for (uint32_t at = 0; at || next_child[at];) {
        uint32_t child = next_child[at];
        if (child) {
            next_child[at] = next_sibling[child];
            at = child;
            open_calls[catalog_called(catalog, at)]++;
            charge(graph, at, 0, weights_of(graph, at));
            continue;
        }
        uint32_t function = catalog_called(catalog, at);
        uint32_t parent = catalog_call(catalog, at)->parent;
        charge(graph, parent, function, --open_calls[function] ? NULL : weights_of(graph, at));
        for (guint i = 0; i < graph->metrics->len; i++)
            weights_of(graph, parent)[i] += weights_of(graph, at)[i];
        at = parent;
    }
}

/* A name is written once, and is a number from then on. */
static void put_position(Graph *graph, const char *key, NameKind kind, const char *name)
{
    GHashTable *names = graph->names[kind];
    name = *name ? name : "???";
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(names, name));
    if (number) {
        fprintf(graph->out, "%s=(%u)\n", key, number);
        return;
    }
    number = g_hash_table_size(names) + 1;
    g_hash_table_insert(names, (void *)name, GUINT_TO_POINTER(number));
    g_autofree char *safe = printable(name);
    fprintf(graph->out, "%s=(%u) %s\n", key, number, safe);
}

static void put_function(Graph *graph, uint32_t id, bool is_callee)
{
    static const CatalogFunction root = {NAME_ROOT, ""};
    const CatalogFunction *function = id ? catalog_function(graph->catalog, id) : &root;
    put_position(graph, is_callee ? "cob" : "ob", OBJECT_NAMES,
                 function->image ? catalog_image(graph->catalog, function->image)->path : "");
    put_position(graph, is_callee ? "cfi" : "fl", FILE_NAMES, function->file);
    put_position(graph, is_callee ? "cfn" : "fn", FUNCTION_NAMES, function->name);
}

static void put_values(Graph *graph, const uint64_t *values)
{
    for (guint i = 0; i < graph->metrics->len; i++)
        fprintf(graph->out, " %" PRIu64, values[i]);
    fputc('\n', graph->out);
}

static void put_header(Graph *graph, Recording *first)
{
    const char *command = recording_setting(first, "command");
    g_autofree char *safe_command = printable(command ? command : first->origin);
    fprintf(graph->out,
            "# callgrind format\nversion: 1\ncreator: kymo " KYMO_VERSION
            "\ncmd: %s\npositions: line\n",
            safe_command);
    g_autoptr(GString) events = g_string_new("events:");
    for (guint i = 0; i < graph->metrics->len; i++) {
        const Metric *metric = graph->metrics->pdata[i];
        g_autofree char *name =
            g_strcanon(g_strdup(metric->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
        g_autofree char *long_name =
            g_strconcat(metric->doc, *metric->unit ? ", in " : "", metric->unit, NULL);
        g_autofree char *safe_name = printable(long_name);
        fprintf(graph->out, "event: %s : %s\n", name, safe_name);
        g_string_append_printf(events, " %s", name);
    }
    fprintf(graph->out, "%s\nsummary:", events->str);
    put_values(graph, weights_of(graph, 0));
}

static int compare_costs(const void *left_pointer, const void *right_pointer)
{
    const Cost *left = left_pointer;
    const Cost *right = right_pointer;
    return compare_u64((uint64_t)left->function << 32 | left->line,
                       (uint64_t)right->function << 32 | right->line);
}

static void put_costs(Graph *graph)
{
    g_array_sort(graph->costs, compare_costs);
    for (guint i = 0; i < graph->costs->len; i++) {
        const Cost *cost = &g_array_index(graph->costs, Cost, i);
        if (!i || cost->function != cost[-1].function) {
            fputc('\n', graph->out);
            put_function(graph, cost->function, false);
        }
        /* A sample does not tell how many calls there were, and readers ignore a count of 0. */
        if (cost->callee) {
            put_function(graph, cost->callee, true);
            fputs("calls=1 0\n", graph->out);
        }
        fprintf(graph->out, "%u", cost->line);
        put_values(graph, &g_array_index(graph->values, uint64_t, cost->first_value));
    }
    fputs("\ntotals:", graph->out);
    put_values(graph, weights_of(graph, 0));
}

bool export_callgrind(const Query *query, FILE *out, GError **error)
{
    g_autoptr(GPtrArray) metrics = selected_metrics(query, error);
    if (!metrics)
        return false;
    g_autoptr(Catalog) catalog = catalog_new(&query->style);
    g_autoptr(GArray) weights = g_array_new(false, true, sizeof(uint64_t));
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(Cost));
    g_autoptr(GArray) values = g_array_new(false, true, sizeof(uint64_t));
    Graph graph = {out,   catalog, metrics, 0, g_array_set_size(weights, metrics->len),
                   costs, values};
    for (guint i = 0; i < query->recordings->len; i++)
        for (graph.metric = 0; graph.metric < metrics->len; graph.metric++)
            visit_selected(query, metrics->pdata[graph.metric], query->recordings->pdata[i],
                           add_events, &graph);
    if (!query_succeeded(query, error))
        return false;
    charge_tree(&graph);
    id_map_clear(&graph.cost_ids);
    for (size_t i = 0; i < G_N_ELEMENTS(graph.names); i++)
        graph.names[i] = g_hash_table_new(g_str_hash, g_str_equal);
    put_header(&graph, query->recordings->pdata[0]);
    put_costs(&graph);
    for (size_t i = 0; i < G_N_ELEMENTS(graph.names); i++)
        g_hash_table_unref(graph.names[i]);
    return true;
}
