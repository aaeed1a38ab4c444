/* Gives each function of the page a brief name, and one by which --function finds it alone. */
#include "page/parts.h"
#include "util/name_fit.h"
#include "util/printable.h"

enum { BRIEF_WIDTH = 72 };

/* Returns the shortest name that tells a function from its namesakes. */
static char *qualify(const Function *function, const GPtrArray *namesakes)
{
    bool shares[2][2] = {{false}}; /* with another: its image's name, and its file's */
    bool shares_path = false;
    for (guint i = 0; i < namesakes->len; i++) {
        const Function *other = namesakes->pdata[i];
        if (other == function)
            continue;
        shares[g_str_equal(other->image, function->image)]
              [g_str_equal(path_tail(other->source), path_tail(function->source))] = true;
        shares_path |= g_str_equal(other->image_path, function->image_path);
    }
    if (namesakes->len == 1 || !*function->image)
        return g_strdup(function->name);
    if (!shares[true][false] && !shares[true][true])
        return g_strjoin("@", function->name, function->image, NULL);
    if (!shares_path || !*function->source)
        return g_strjoin("@", function->name, function->image_path, NULL);
    if (!shares[false][true] && !shares[true][true])
        return g_strjoin("@", function->name, path_tail(function->source), NULL);
    return g_strjoin("@", function->name, function->image_path, function->source, NULL);
}

json_t *page_pack_functions(Payload *payload, const FunctionSet *functions)
{
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) briefs = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t id = 0; id < function_set_count(functions); id++) {
        const Function *function = function_set_get(functions, id);
        if (!g_hash_table_contains(by_name, function->name))
            g_hash_table_insert(by_name, (void *)function->name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_name, function->name), (void *)function);
        g_ptr_array_add(briefs, printable(function->name));
    }
    names_fit(briefs, NULL, BRIEF_WIDTH, "…");
    g_autoptr(GArray) rows = number_rows_new(4);
    for (uint32_t id = 0; id < function_set_count(functions); id++) {
        const Function *function = function_set_get(functions, id);
        g_autofree char *handle = qualify(function, g_hash_table_lookup(by_name, function->name));
        uint64_t row[4];
        row[0] = payload_text(payload, function->name);
        row[1] = payload_text(payload, function->image);
        row[2] = payload_text(payload, briefs->pdata[id]);
        row[3] = payload_text(payload, handle);
        g_array_append_vals(rows, row, 1);
    }
    return payload_pack_named(payload, rows,
                              (const char *[]){"name", "image", "brief", "handle", NULL});
}
