/* Places each function by the lines of its code, and adds that place to a name that others share. */
#include "symbols/dwarf/bare_names.h"

#include "symbols/dwarf/async_names.h"
#include "symbols/dwarf/line_table.h"

#include <dwarf.h>

typedef struct BareFunction {
    UnitCode *code;
    const CodeBody *first_call;
    const char *file;
    uint32_t first_line;
    uint32_t last_line;
    GPtrArray *namesakes; /* in the same file, with itself */
    const char *name;     /* once it is asked for */
} BareFunction;

struct BareNames {
    DwarfStore *store;
    uint64_t built_ns;
    GHashTable *by_unit;   /* an array of BareFunction, in the order of the unit's functions */
    GHashTable *namesakes; /* by name and file */
};

BareNames *bare_names_new(DwarfStore *store, uint64_t built_ns)
{
    BareNames *names = g_new(BareNames, 1);
    *names = (BareNames){
        store, built_ns, g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref)};
    return names;
}

void bare_names_free(BareNames *names)
{
    g_hash_table_unref(names->by_unit);
    g_hash_table_unref(names->namesakes);
    g_free(names);
}

static void note_line(BareFunction *function, SourceLine place)
{
    if (!place.line || !place.file || (function->file && function->file != place.file))
        return;
    function->first_line = function->file ? MIN(function->first_line, place.line) : place.line;
    function->last_line = MAX(function->last_line, place.line);
    function->file = place.file;
}

static void note_body(BareFunction *function, UnitCode *code, const CodeBody *body)
{
    function->code = code;
    function->first_call = function->first_call ? function->first_call : body;
    for (const CodeBody *call = body + 1; call < code->bodies + body->end;
         call = code->bodies + call->end)
        note_line(function,
                  (SourceLine){dwarf_file_path(code->unit, call->call_file), call->call_line});
    for (uint32_t i = body->first_range; i < body[1].first_range; i++) {
        const uint64_t ends[] = {code->ranges[i].start, code->ranges[i].end - 1};
        for (size_t end = 0; end < G_N_ELEMENTS(ends); end++)
            if (!unit_code_call_at(code, body, ends[end]))
                note_line(function, dwarf_line_at(code->unit, ends[end], 0));
    }
}

static BareFunction *study_unit(BareNames *names, UnitCode *code)
{
    BareFunction *functions = g_new0(BareFunction, code->function_count);
    g_hash_table_insert(names->by_unit, code, functions);
    for (const CodeBody *body = code->bodies; body < code->bodies + code->body_count; body++)
        if (body->is_inlined && dwarf_function_is_bare(unit_code_function_of(code, body)))
            note_body(&functions[body->function], code, body);
    for (size_t i = 0; i < code->function_count; i++) {
        if (!functions[i].code)
            continue;
        g_autofree char *key = g_strconcat(code->functions[i].name, "\n", functions[i].file, NULL);
        GPtrArray *namesakes = g_hash_table_lookup(names->namesakes, key);
        if (!namesakes)
            g_hash_table_insert(names->namesakes, g_steal_pointer(&key),
                                namesakes = g_ptr_array_new());
        g_ptr_array_add(namesakes, &functions[i]);
        functions[i].namesakes = namesakes;
    }
    return functions;
}

static const char *last_part(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path ? path : "";
}

static char *name_of(const BareNames *names, const BareFunction *function, const char *bare)
{
    DwarfUnit *unit = function->code->unit;
    bool has_rival = bare[0] == '{' || g_str_has_prefix(bare, "operator()");
    /* A macro gives its lines to each function that it makes. In C++, so does a template. */
    bool shares_lines = false;
    uint32_t line = function->first_line;
    for (guint i = 0; i < function->namesakes->len; i++) {
        const BareFunction *other = function->namesakes->pdata[i];
        bool overlaps =
            other->first_line <= function->last_line && function->first_line <= other->last_line;
        has_rival |= !overlaps;
        shares_lines |= overlaps && other != function && other->code == function->code &&
                        unit->language == DW_LANG_Rust;
        line = overlaps ? MIN(line, other->first_line) : line;
    }
    const CodeBody *call = function->first_call;
    const char *call_file = dwarf_file_path(unit, call->call_file);
    g_autofree char *owner = NULL;
    if (g_str_has_prefix(bare, "{async_fn#")) {
        owner = async_fn_around(function->file, function->last_line, names->built_ns);
        if (!owner)
            owner =
                async_fn_awaited(call_file, call->call_line, call->call_column, names->built_ns);
    }
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%s%s%s", owner ? owner : "", owner ? "::" : "", bare);
    if (shares_lines || (has_rival && !function->file))
        g_string_append_printf(name, " from %s:%u:%u", last_part(call_file), call->call_line,
                               call->call_column);
    else if (has_rival)
        g_string_append_printf(name, " at %s:%u", last_part(function->file), line);
    return g_string_free(name, false);
}

BareName bare_names_find(BareNames *names, UnitCode *code, const CodeBody *body)
{
    BareFunction *functions = g_hash_table_lookup(names->by_unit, code);
    BareFunction *function = (functions ? functions : study_unit(names, code)) + body->function;
    const DwarfFunction *described = unit_code_function_of(code, body);
    if (!function->name && described->lacks_linker_name) {
        g_autofree char *name = name_of(names, function, described->name);
        function->name = g_string_chunk_insert_const(names->store->text, name);
    }
    return (BareName){function->name ? function->name : described->name, function->file};
}
