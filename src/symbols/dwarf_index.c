/* Builds sorted address ranges of units and of their functions. */
#include "symbols/dwarf_index.h"

#include "base/search.h"

#include <dwarf.h>

enum { MAX_NESTING = 128, MAX_REFERENCES = 16, MAX_OVERLAPS = 8 };

typedef struct DwarfRange {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
} DwarfRange;

/* An entry is known by its place in memory, which is unique across split and shared files. */
struct DwarfIndex {
    GArray *units;
    GHashTable *functions_by_unit; /* of arrays of DwarfRange */
    GHashTable *scopes;
    GHashTable *own_code;
    GStringChunk *text;
    bool is_damaged;
};

static void add_ranges(DwarfIndex *index, GArray *ranges, Dwarf_Die *die)
{
    DwarfRange range = {.die = *die};
    Dwarf_Addr base;
    ptrdiff_t next = 0;
    /* The linker leaves discarded code at address 0 or 1. */
    while ((next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0)
        if (range.start > 1 && range.end > range.start)
            g_array_append_val(ranges, range);
    index->is_damaged |= next < 0;
}

static bool find_range(const GArray *array, uint64_t address, Dwarf_Die *die)
{
    const DwarfRange *ranges = (const DwarfRange *)(void *)array->data;
    size_t count = count_at_most(ranges, array->len, sizeof *ranges, address);
    for (size_t back = 1; back <= MIN(count, MAX_OVERLAPS); back++) {
        if (address < ranges[count - back].end) {
            *die = ranges[count - back].die;
            return true;
        }
    }
    return false;
}

/* Follows an inlined or out-of-line instance to the entry that declares the function. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute reference;
    Dwarf_Die target;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &reference) &&
             !dwarf_attr(&die, DW_AT_specification, &reference)) ||
            !dwarf_formref_die(&reference, &target))
            break;
        die = target;
    }
    return die;
}

static void add_function(DwarfIndex *index, GArray *functions, Dwarf_Die *die, const GString *scope)
{
    guint first = functions->len;
    add_ranges(index, functions, die);
    if (!scope)
        return;
    if (functions->len > first)
        g_hash_table_insert(index->own_code, declaration_of(*die).addr,
                            GSIZE_TO_POINTER(g_array_index(functions, DwarfRange, first).start));
    if (scope->len && !dwarf_hasattr(die, DW_AT_linkage_name))
        g_hash_table_insert(index->scopes, die->addr,
                            g_string_chunk_insert_const(index->text, scope->str));
}

/* Returns how an entry qualifies the names inside it: "" if it does not, NULL if it holds no
 * functions. */
static const char *scope_name(Dwarf_Die *die, int tag, bool has_scopes)
{
    const char *name = has_scopes ? dwarf_diename(die) : NULL;
    switch (tag) {
    case DW_TAG_namespace:
        return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        if (!has_scopes)
            return NULL;
        return name ? name : "{unnamed}";
    case DW_TAG_subprogram:
        return name ? name : "";
    case DW_TAG_lexical_block:
    case DW_TAG_module:
        return "";
    default:
        return NULL;
    }
}

/* `scope` is NULL for a language whose names need no qualifying. */
static void add_children(DwarfIndex *index, GArray *functions, Dwarf_Die *parent, GString *scope,
                         int depth)
{
    Dwarf_Die die;
    int status = depth < MAX_NESTING ? dwarf_child(parent, &die) : 1;
    for (; status == 0; status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_function(index, functions, &die, scope);
        const char *name = dwarf_haschildren(&die) > 0 ? scope_name(&die, tag, scope) : NULL;
        if (!name)
            continue;
        gsize outer_length = scope ? scope->len : 0;
        if (scope && *name)
            g_string_append(g_string_append(scope, name), "::");
        add_children(index, functions, &die, scope, depth + 1);
        if (scope)
            g_string_truncate(scope, outer_length);
    }
    index->is_damaged |= status < 0;
}

static bool has_scopes(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == DW_LANG_Rust;
}

static const GArray *functions_of(DwarfIndex *index, Dwarf_Die *unit)
{
    GArray *functions = g_hash_table_lookup(index->functions_by_unit, unit->addr);
    if (functions)
        return functions;
    functions = g_array_new(false, false, sizeof(DwarfRange));
    g_hash_table_insert(index->functions_by_unit, unit->addr, functions);
    g_autoptr(GString) scope = has_scopes(unit) ? g_string_new(NULL) : NULL;
    add_children(index, functions, unit, scope, 0);
    g_array_sort(functions, compare_leading_key);
    return functions;
}

static bool is_unit_tag(int tag)
{
    return tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit ||
           tag == DW_TAG_skeleton_unit || tag == DW_TAG_type_unit;
}

DwarfIndex *dwarf_index_new(Dwarf *dwarf)
{
    DwarfIndex *index = g_new(DwarfIndex, 1);
    *index = (DwarfIndex){
        .units = g_array_new(false, false, sizeof(DwarfRange)),
        .functions_by_unit = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .scopes = g_hash_table_new(NULL, NULL),
        .own_code = g_hash_table_new(NULL, NULL),
        .text = g_string_chunk_new(1 << 12),
    };
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL)) == 0) {
        index->is_damaged |= !die.addr || !is_unit_tag(dwarf_tag(&die));
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_ranges(index, index->units, &die);
    }
    index->is_damaged |= status < 0;
    g_array_sort(index->units, compare_leading_key);
    return index;
}

void dwarf_index_free(DwarfIndex *index)
{
    g_array_unref(index->units);
    g_hash_table_unref(index->functions_by_unit);
    g_hash_table_unref(index->scopes);
    g_hash_table_unref(index->own_code);
    g_string_chunk_free(index->text);
    g_free(index);
}

bool dwarf_index_unit(DwarfIndex *index, uint64_t address, Dwarf_Die *unit)
{
    return find_range(index->units, address, unit);
}

bool dwarf_index_function(DwarfIndex *index, Dwarf_Die *unit, uint64_t address, Dwarf_Die *function)
{
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    return find_range(functions_of(index, split.addr ? &split : unit), address, function);
}

const char *dwarf_index_scope(DwarfIndex *index, Dwarf_Die *function)
{
    /* After link-time optimisation, the declaration is in another unit than the code. */
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Die unit;
    if (dwarf_diecu(&declaration, &unit, NULL, NULL) && has_scopes(&unit))
        functions_of(index, &unit);
    const char *scope = g_hash_table_lookup(index->scopes, declaration.addr);
    return scope ? scope : "";
}

uint64_t dwarf_index_own_code(DwarfIndex *index, Dwarf_Die *function)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(index->own_code, declaration_of(*function).addr));
}

bool dwarf_index_is_damaged(const DwarfIndex *index)
{
    return index->is_damaged;
}
