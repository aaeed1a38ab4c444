/* Follows an instance of a function to its declaration, and finds the scopes around that. */
#include "symbols/dwarf/function_name.h"

#include "base/search.h"
#include "symbols/dwarf/values.h"

#include <dwarf.h>

enum { MAX_REFERENCES = 16, MAX_NESTING = 256 };

typedef struct NamedScope {
    uint64_t start; /* as offsets in the unit */
    uint64_t end;
    uint32_t outer; /* 1 + an index, or 0 */
} NamedScope;

bool dwarf_has_scopes(const DwarfUnit *unit)
{
    /* The last three are C++17, C++20 and C++23. */
    static const uint16_t languages[] = {DW_LANG_C_plus_plus,
                                         DW_LANG_C_plus_plus_03,
                                         DW_LANG_C_plus_plus_11,
                                         DW_LANG_C_plus_plus_14,
                                         DW_LANG_Rust,
                                         0x2a,
                                         0x2b,
                                         0x3a};
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (unit->language == languages[i])
            return true;
    return false;
}

static bool is_scope(uint32_t tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

static void list_scopes(DwarfUnit *unit)
{
    Cursor entries = dwarf_unit_entries(unit, 0);
    GArray *scopes = unit->scopes = g_array_new(false, false, sizeof(NamedScope));
    uint32_t innermost[MAX_NESTING] = {0}; /* at each depth */
    DwarfEntry entry;
    for (size_t depth = 0; cursor_left(&entries) && depth + 1 < MAX_NESTING;) {
        uint64_t offset = dwarf_unit_offset_of(unit, &entries);
        if (!dwarf_unit_read(unit, &entries, &entry))
            return;
        if (entry.has_children) {
            if (is_scope(entry.tag))
                g_array_append_vals(scopes, &(NamedScope){offset, unit->size, innermost[depth]}, 1);
            innermost[depth + 1] = is_scope(entry.tag) ? scopes->len : innermost[depth];
            depth++;
        } else if (!entry.tag && depth) {
            if (innermost[depth] != innermost[depth - 1])
                g_array_index(scopes, NamedScope, innermost[depth] - 1).end = offset;
            depth--;
        }
    }
}

static void prepend_scopes(DwarfPlace place, GString *name)
{
    DwarfUnit *unit = place.unit;
    if (!unit->scopes)
        list_scopes(unit);
    const NamedScope *scopes = (const void *)unit->scopes->data;
    size_t number = count_at_most(scopes, unit->scopes->len, sizeof *scopes, place.offset - 1);
    for (; number; number = scopes[number - 1].outer) {
        Cursor entries = dwarf_unit_entries(unit, scopes[number - 1].start);
        DwarfEntry entry;
        if (place.offset > scopes[number - 1].end || !dwarf_unit_read(unit, &entries, &entry))
            continue;
        const char *own = dwarf_text(unit, &entry, FIELD_NAME);
        if (!own && entry.tag != DW_TAG_subprogram)
            own = entry.tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
        if (own)
            g_string_prepend(g_string_prepend(name, "::"), own);
    }
}

void dwarf_describe_function(DwarfFunction *function, const DwarfUnit *user)
{
    if (function->is_described)
        return;
    function->is_described = true;
    const char *linker_name = NULL;
    DwarfPlace next = function->place;
    for (int i = 0; next.unit && i < MAX_REFERENCES; i++) {
        DwarfUnit *unit = next.unit;
        Cursor entries = dwarf_unit_entries(unit, next.offset);
        DwarfEntry entry;
        if (!dwarf_unit_read(unit, &entries, &entry))
            return;
        function->place = next;
        linker_name = linker_name ? linker_name : dwarf_text(unit, &entry, FIELD_LINKER_NAME);
        function->name = function->name ? function->name : dwarf_text(unit, &entry, FIELD_NAME);
        if (!function->file_unit && dwarf_entry_has(&entry, FIELD_FILE)) {
            function->file_unit = unit;
            function->file = (uint32_t)entry.values[FIELD_FILE].number;
        }
        function->line =
            function->line ? function->line : (uint32_t)dwarf_entry_number(&entry, FIELD_LINE);
        next = dwarf_reference(unit, &entry, FIELD_ORIGIN);
    }
    /* In C, a linker name is an internal alias, such as glibc's __GI_memcpy. */
    if (linker_name &&
        (g_str_has_prefix(linker_name, "_Z") || g_str_has_prefix(linker_name, "_R"))) {
        function->name = linker_name;
        return;
    }
    /* The units that dwz makes have no language. */
    const DwarfUnit *unit = function->place.unit;
    function->lacks_linker_name = unit && dwarf_has_scopes(unit->language ? unit : user);
    if (!function->lacks_linker_name || !function->name)
        return;
    g_autoptr(GString) name = g_string_new(function->name);
    prepend_scopes(function->place, name);
    function->name = g_string_chunk_insert_const(unit->file->store->text, name->str);
}
