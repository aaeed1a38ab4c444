/* The call tree as an outline, from the top down and from the bottom up. */
#include "base/search.h"
#include "query/call_tree.h"
#include "views/calls/outline.h"

typedef struct CallState {
    CallTree *tree;
    GPtrArray *owned; /* the parts of topics */
} CallState;

/* A leaf's weight, at the caller that it has been followed up to. */
typedef struct Trace {
    uint64_t function;
    const CallNode *node;
    uint64_t weight;
} Trace;

static void free_state(void *pointer)
{
    CallState *state = pointer;
    call_tree_free(state->tree);
    g_ptr_array_unref(state->owned);
    g_free(state);
}

static Topic *add_function(Outline *outline, Topic *parent, const CallNode *node)
{
    const CallState *state = outline->state;
    const Function *function = function_set_get(state->tree->functions, node->function);
    g_autofree char *key =
        g_strconcat(function->name, "\n", function->image, "\n", function->declared_in, NULL);
    return outline_add(outline, parent,
                       (Topic){.name = function->name,
                               .key = g_string_chunk_insert_const(outline->text, key),
                               .detail = function->image,
                               .function = function->name,
                               .kind = "function"});
}

static void unfold_calls(Outline *outline, Topic *topic)
{
    const CallNode *nodes = ((CallState *)outline->state)->tree->nodes;
    const CallNode *caller = topic->parent ? topic->parts : nodes;
    for (uint32_t at = caller->first_child; at; at = nodes[at].next_sibling) {
        Topic *callee = add_function(outline, topic, &nodes[at]);
        callee->weight = nodes[at].total;
        callee->self = nodes[at].self;
        callee->is_searched = true;
        callee->parts = &nodes[at];
    }
}

/* Returns the traces that go on from a topic. */
static GArray *next_traces(const CallTree *tree, const Topic *topic)
{
    GArray *next = g_array_new(false, false, sizeof(Trace));
    for (size_t i = 1; !topic->parent && i < tree->node_count; i++) {
        const CallNode *leaf = &tree->nodes[i];
        if (leaf->self)
            g_array_append_vals(next, &(Trace){leaf->function, leaf, leaf->self}, 1);
    }
    const Trace *traces = topic->parts;
    for (size_t i = 0; i < topic->part_count; i++) {
        const CallNode *caller = &tree->nodes[traces[i].node->parent];
        if (caller != tree->nodes)
            g_array_append_vals(next, &(Trace){caller->function, caller, traces[i].weight}, 1);
    }
    return next;
}

static void unfold_callers(Outline *outline, Topic *topic)
{
    CallState *state = outline->state;
    GArray *traces = next_traces(state->tree, topic);
    g_ptr_array_add(state->owned, traces);
    g_array_sort(traces, compare_leading_key);
    Topic *caller = NULL;
    for (guint i = 0; i < traces->len; i++) {
        const Trace *trace = &g_array_index(traces, Trace, i);
        if (!caller || trace->function != trace[-1].function) {
            caller = add_function(outline, topic, trace->node);
            caller->parts = trace;
        }
        caller->weight += trace->weight;
        caller->part_count++;
    }
}

static Outline *outline_of_tree(const ViewRequest *request, Outline model)
{
    CallState *state = g_new(CallState, 1);
    *state = (CallState){call_tree_build(&request->query, TREE_FOLDS_RECURSION),
                         g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    model.weight_name = "total";
    model.state = state;
    model.free_state = free_state;
    return outline_new(model, state->tree->nodes[0].total);
}

Outline *outline_of_calls(const ViewRequest *request)
{
    return outline_of_tree(request, (Outline){.has_self = true, .unfold = unfold_calls});
}

Outline *outline_of_callers(const ViewRequest *request)
{
    return outline_of_tree(request, (Outline){.unfold = unfold_callers});
}
