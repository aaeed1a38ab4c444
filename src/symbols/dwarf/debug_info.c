/* Finds the unit of an address by the units' own ranges, since clang writes no .debug_aranges. */
#include "symbols/dwarf/debug_info.h"

#include "base/search.h"
#include "symbols/dwarf/bare_names.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/split_units.h"

enum { MAX_OVERLAPS = 8 };

typedef struct UnitRange {
    uint64_t start;
    uint64_t end;
    DwarfUnit *unit;
} UnitRange;

struct DebugInfo {
    DwarfStore store;
    DwarfFile *file;
    GArray *ranges;    /* of UnitRange, sorted */
    GHashTable *codes; /* of UnitCode, by the unit in `file` */
    SplitUnits *splits;
    BareNames *bare_names;
    const char *missing_split_file;
};

static void add_unit(void *context, DwarfUnit *unit, const DwarfEntry *root)
{
    DebugInfo *info = context;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(CodeRange));
    dwarf_add_ranges(unit, root, ranges);
    for (guint i = 0; i < ranges->len; i++) {
        CodeRange range = g_array_index(ranges, CodeRange, i);
        g_array_append_vals(info->ranges, &(UnitRange){range.start, range.end, unit}, 1);
    }
}

/* Each unit that has a copy of an inline function may claim the one that was kept. That is the first
 * unit's, and searches go backwards. */
static int compare_ranges(const void *left, const void *right)
{
    const UnitRange *first = left;
    const UnitRange *second = right;
    return first->start != second->start ? compare_u64(first->start, second->start)
                                         : compare_u64(second->unit->offset, first->unit->offset);
}

DebugInfo *debug_info_open(DebugFiles files, bool spares_memory)
{
    DebugInfo *info = g_new0(DebugInfo, 1);
    info->store = (DwarfStore){spares_memory, .text = g_string_chunk_new(1 << 12)};
    info->file = dwarf_file_open(&info->store, files.described, false);
    info->file->shared = files.shared ? dwarf_file_open(&info->store, files.shared, false) : NULL;
    info->ranges = g_array_new(false, false, sizeof(UnitRange));
    info->codes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)unit_code_free);
    info->splits = split_units_new(&info->store, files.binary->path, files.described->path);
    info->bare_names = bare_names_new(&info->store, files.binary->modified_ns);
    dwarf_file_list(info->file, add_unit, info);
    g_array_sort(info->ranges, compare_ranges);
    return info;
}

void debug_info_close(DebugInfo *info)
{
    bare_names_free(info->bare_names);
    g_hash_table_unref(info->codes);
    split_units_free(info->splits);
    g_clear_pointer(&info->file->shared, dwarf_file_close);
    dwarf_file_close(info->file);
    g_array_unref(info->ranges);
    g_string_chunk_free(info->store.text);
    g_free(info);
}

static UnitCode *code_of(DebugInfo *info, DwarfUnit *unit)
{
    UnitCode *code = g_hash_table_lookup(info->codes, unit);
    if (code && !split_units_have_changed(info->splits, code->unit))
        return code;
    if (!code) {
        DwarfUnit *split = unit->split_name ? split_units_find(info->splits, unit) : NULL;
        code = unit_code_new(split ? split : unit);
        g_hash_table_insert(info->codes, unit, code);
        if (split || !unit->split_name)
            return code;
    }
    if (!info->missing_split_file)
        info->missing_split_file = dwarf_full_path(unit, unit->split_name);
    /* A skeleton still has lines. */
    return code->unit == unit ? code : NULL;
}

static UnitCode *code_at(DebugInfo *info, uint64_t address)
{
    dwarf_store_trim(&info->store);
    const UnitRange *ranges = (const void *)info->ranges->data;
    size_t count = count_at_most(ranges, info->ranges->len, sizeof *ranges, address);
    for (size_t back = 1; back <= MIN(count, MAX_OVERLAPS); back++)
        if (address < ranges[count - back].end)
            return code_of(info, ranges[count - back].unit);
    return NULL;
}

static SourcePlace place_of(DebugInfo *info, UnitCode *code, const CodeBody *body)
{
    const DwarfFunction *function = unit_code_function_of(code, body);
    SourcePlace place = {function->name, .unit = code->path};
    if (function->file_unit)
        place.declared_in = dwarf_file_path(function->file_unit, function->file);
    if (function->lacks_linker_name)
        place.own_code = unit_code_own_start(code, function);
    if (body->is_inlined && dwarf_function_is_bare(function)) {
        BareName bare = bare_names_find(info->bare_names, code, body);
        place.name = bare.name;
        place.declared_in = bare.file;
    }
    return place;
}

size_t debug_info_lookup(DebugInfo *info, uint64_t address, SourcePlace places[MAX_INLINE_DEPTH])
{
    UnitCode *code = code_at(info, address);
    if (!code)
        return 0;
    const CodeBody *body = unit_code_function_at(code, address);
    places[0] = body ? place_of(info, code, body) : (SourcePlace){.unit = code->path};
    SourceLine line =
        dwarf_line_at(code->unit, address, body ? unit_code_function_of(code, body)->line : 0);
    size_t count = 1;
    while (body && count < MAX_INLINE_DEPTH && (body = unit_code_call_at(code, body, address))) {
        places[count - 1].file = dwarf_file_path(code->unit, body->call_file);
        places[count - 1].line = body->call_line;
        places[count] = place_of(info, code, body);
        /* With no name, different functions would be one. So the call's time stays with its caller. */
        if (!places[count].name)
            return count;
        count++;
    }
    places[count - 1].file = line.file;
    places[count - 1].line = line.line;
    return count;
}

const char *debug_info_callee(DebugInfo *info, uint64_t return_address)
{
    UnitCode *code = code_at(info, return_address - 1);
    return code ? unit_code_callee(code, return_address) : NULL;
}

void debug_info_list_inlined(DebugInfo *info, GHashTable *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < info->ranges->len; i++) {
        DwarfUnit *unit = g_array_index(info->ranges, UnitRange, i).unit;
        dwarf_store_trim(&info->store);
        UnitCode *code = g_hash_table_add(seen, unit) ? code_of(info, unit) : NULL;
        for (size_t at = 0; code && at < code->body_count; at++)
            if (code->bodies[at].is_inlined && unit_code_function_of(code, &code->bodies[at])->name)
                g_hash_table_add(names,
                                 (void *)unit_code_function_of(code, &code->bodies[at])->name);
    }
}

bool debug_info_is_damaged(const DebugInfo *info)
{
    return info->store.is_damaged || dwarf_file_has_failed(info->file);
}

bool debug_info_lacks_shared_file(const DebugInfo *info)
{
    return info->store.lacks_shared_file;
}

const char *debug_info_missing_split_file(const DebugInfo *info)
{
    return info->missing_split_file;
}
