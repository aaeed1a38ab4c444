/* The call tree as an outline, from the top down and from the bottom up. */
#include "analysis/calls/caller_tree.h"
#include "views/calls/outline.h"

typedef struct CallState {
    CallTree *tree;
    CallerNode root;  /* of the inverted tree, once that is unfolded */
    GPtrArray *owned; /* its other nodes, in arrays of siblings */
} CallState;

static void free_state(void *pointer)
{
    CallState *state = pointer;
    call_tree_free(state->tree);
    g_free(state->root.climbers);
    g_ptr_array_unref(state->owned);
    g_free(state);
}

static Topic *add_function(Outline *outline, Topic *parent, uint32_t id)
{
    const CallState *state = outline->state;
    const Function *function = function_set_get(state->tree->functions, id);
    g_autofree char *key = g_strjoin("\n", function->name, function->image, function->declared_in,
                                     function->build, NULL);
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
        Topic *callee = add_function(outline, topic, nodes[at].function);
        callee->weight = nodes[at].total;
        callee->self = nodes[at].self;
        callee->is_searched = true;
        callee->parts = &nodes[at];
    }
}

static void unfold_callers(Outline *outline, Topic *topic)
{
    CallState *state = outline->state;
    if (!topic->parent)
        state->root = caller_tree_root(state->tree);
    GArray *nodes = caller_tree_expand(state->tree, topic->parent ? topic->parts : &state->root);
    g_ptr_array_add(state->owned, nodes);
    for (guint i = 0; i < nodes->len; i++) {
        const CallerNode *node = &g_array_index(nodes, CallerNode, i);
        Topic *caller = add_function(outline, topic, node->function);
        caller->weight = node->weight;
        caller->parts = node;
    }
}

static Outline *outline_of_tree(const ViewRequest *request, Outline model)
{
    CallState *state = g_new(CallState, 1);
    *state = (CallState){call_tree_build(&request->query),
                         .owned = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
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
