/* A sample profile is a tree for each function: its lines, counted from its first, and at some of
 * them the trees of the calls that were inlined there. */
#include "pgo/clang/samples.h"

#include "base/clock.h"
#include "base/search.h"
#include "symbols/demangle.h"
#include "symbols/files/source_file.h"
#include "tables/archive.h"

#include <inttypes.h>

enum { OFFSET_MASK = 0xffff };

typedef struct SampleNode {
    char *name; /* "" for the samples of a line itself */
    uint32_t offset;
    uint64_t weight;
    GTree *children; /* of SampleNode, as keys */
} SampleNode;

typedef struct SampleTree {
    LLVMModuleRef module;
    Matching *matching;
    SampleNode root;
    GHashTable *fingerprints; /* by the name of a file, without its folder: a GArray of them */
    GHashTable *freshness;    /* by function: 1 if its file is as it was, and 2 if not */
} SampleTree;

static int compare_nodes(const void *left_pointer, const void *right_pointer, void *unused)
{
    (void)unused;
    const SampleNode *left = left_pointer;
    const SampleNode *right = right_pointer;
    int order = compare_u64(left->offset, right->offset);
    return order ? order : strcmp(left->name, right->name);
}

static void free_node(void *pointer)
{
    SampleNode *node = pointer;
    g_tree_unref(node->children);
    g_free(node->name);
    g_free(node);
}

static SampleNode *add_to_child(SampleNode *parent, const char *name, uint32_t offset,
                                uint64_t weight)
{
    SampleNode *child = g_tree_lookup(parent->children, &(SampleNode){(char *)name, offset});
    if (!child) {
        child = g_new(SampleNode, 1);
        *child = (SampleNode){g_strdup(name), offset, 0,
                              g_tree_new_full(compare_nodes, NULL, free_node, NULL)};
        g_tree_insert(parent->children, child, child);
    }
    child->weight += weight;
    return child;
}

static void load_fingerprints(SampleTree *tree, Recording *recording)
{
    g_hash_table_remove_all(tree->fingerprints);
    g_hash_table_remove_all(tree->freshness);
    g_autoptr(Scan) scan = scan_open(recording, &sources_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        const char *name = path_tail(recording_string(recording, row[SOURCE_PATH]));
        GArray *known = g_hash_table_lookup(tree->fingerprints, name);
        if (!known)
            g_hash_table_insert(tree->fingerprints, (void *)name,
                                known = g_array_new(false, false, sizeof(uint64_t)));
        g_array_append_val(known, row[SOURCE_FINGERPRINT]);
    }
}

static bool has_same_source(const SampleTree *tree, const char *path)
{
    const GArray *known = g_hash_table_lookup(tree->fingerprints, path_tail(path));
    g_autoptr(SourceFile) file = known ? source_file_read(path) : NULL;
    for (guint i = 0; file && i < known->len; i++)
        if (g_array_index(known, uint64_t, i) == file->fingerprint)
            return true;
    return !file;
}

/* Samples have lines and no checksums, so any edit of a file makes all of its samples stale. */
static bool is_fresh(const SampleTree *tree, const char *path)
{
    void *known = g_hash_table_lookup(tree->freshness, path);
    if (known)
        return GPOINTER_TO_INT(known) == 1;
    bool is_same = has_same_source(tree, path);
    g_hash_table_insert(tree->freshness, g_strdup(path), GINT_TO_POINTER(is_same ? 1 : 2));
    return is_same;
}

/* Returns the line on which the function begins, 0 if it is another unit's, or -1 if it is stale.
 * Other units' functions are listed too, as clang judges what is hot by the whole. */
static int64_t first_line(const SampleTree *tree, const char *name, const FrameName *sampled)
{
    LLVMValueRef function = llvm.LLVMGetNamedFunction(tree->module, name);
    g_autofree char *path = function ? ir_file(function) : NULL;
    if (!path || !*path)
        return 0;
    if (*sampled->declared_in && !g_str_equal(path_tail(path), path_tail(sampled->declared_in)))
        return -1;
    tree->matching->is_known = true;
    if (is_fresh(tree, path))
        return llvm.LLVMGetDebugLocLine(function);
    g_autofree char *readable = demangle(name);
    if (!g_ptr_array_find_with_equal_func(tree->matching->changed, readable, g_str_equal, NULL))
        g_ptr_array_add(tree->matching->changed, g_steal_pointer(&readable));
    return -1;
}

static void add_frame(SampleTree *tree, Recording *recording, uint32_t frame, uint64_t weight)
{
    const FrameStyle style = {0};
    SampleNode *node = &tree->root;
    uint32_t offset = 0;
    for (size_t depth = 0; depth < frame_name_count(&style, recording, frame); depth++) {
        FrameName sampled = frame_name(&style, recording, frame, depth);
        const char *symbol = *sampled.mangled ? sampled.mangled : sampled.function;
        g_autofree char *name = g_strndup(symbol, strcspn(symbol, "."));
        bool is_plain = !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_$")] &&
                        *name && !g_ascii_isdigit(*name);
        int64_t first = is_plain && sampled.line ? first_line(tree, name, &sampled) : -1;
        if (first < 0)
            break;
        node = add_to_child(node, name, offset, weight);
        offset = (uint32_t)(sampled.line - first) & OFFSET_MASK;
        if (depth + 1 == frame_name_count(&style, recording, frame))
            add_to_child(node, "", offset, weight);
    }
}

/* Samples do not tell how often a function was entered. Its first line that has any stands in. */
static uint64_t entry_weight(const SampleNode *node)
{
    GTreeNode *first = g_tree_node_first(node->children);
    const SampleNode *child = first ? g_tree_node_key(first) : NULL;
    return !child ? 0 : *child->name ? entry_weight(child) : child->weight;
}

static void print_children(GString *text, const SampleNode *node, int depth)
{
    for (GTreeNode *at = g_tree_node_first(node->children); at; at = g_tree_node_next(at)) {
        const SampleNode *child = g_tree_node_key(at);
        if (!depth)
            g_string_append_printf(text, "%s:%" PRIu64 ":%" PRIu64 "\n", child->name, child->weight,
                                   entry_weight(child));
        else
            g_string_append_printf(text, "%*s%u: %s%s%" PRIu64 "\n", depth, "", child->offset,
                                   child->name, *child->name ? ":" : "", child->weight);
        print_children(text, child, depth + 1);
    }
}

bool samples_write(GPtrArray *recordings, LLVMModuleRef module, Matching *matching,
                   const char *path, GError **error)
{
    g_autoptr(GTree) functions = g_tree_new_full(compare_nodes, NULL, free_node, NULL);
    g_autoptr(GHashTable) fingerprints =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) freshness = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    SampleTree tree = {module, matching, {.children = functions}, fingerprints, freshness};
    matching->has_functions = true;
    for (guint i = 0; i < recordings->len; i++) {
        Recording *recording = recordings->pdata[i];
        g_autofree uint64_t *weights = sampled_weights(recordings, recording);
        const StackDictionary *dictionary = recording_stacks(recording);
        load_fingerprints(&tree, recording);
        matching->is_known |= g_hash_table_contains(fingerprints, path_tail(matching->unit));
        for (guint stack = 1; weights && stack < dictionary->stacks->len; stack++)
            if (weights[stack] >= NS_PER_US)
                add_frame(&tree, recording, dictionary_stack(dictionary, stack)->frame,
                          weights[stack] / NS_PER_US);
    }
    /* clang refuses an empty profile. */
    g_autoptr(GString) text =
        g_string_new(g_tree_nnodes(functions) ? "" : "kymo.none:1:1\n 0: 1\n");
    print_children(text, &tree.root, 0);
    return g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_NONE,
                                    0600, error);
}
