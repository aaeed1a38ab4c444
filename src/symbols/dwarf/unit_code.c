/* Gathers a unit's code in one pass over its entries. */
#include "symbols/dwarf/unit_code.h"

#include "base/search.h"
#include "symbols/dwarf/line_table.h"
#include "util/id_map.h"

#include <dwarf.h>

enum { MAX_NESTING = 1024, MAX_OVERLAPS = 8 };

typedef struct FunctionRange {
    uint64_t start;
    uint64_t end;
    uint32_t body;
    uint32_t entry_offset;
} FunctionRange;

typedef struct CodeGatherer {
    DwarfUnit *unit;
    GArray *bodies;
    GArray *ranges;
    GArray *functions;
    GArray *starts;
    IdMap numbers; /* 1 + the index of each function, by its place */
} CodeGatherer;

static uint32_t function_number(CodeGatherer *gatherer, DwarfPlace place)
{
    uint32_t *number =
        id_map_slot(&gatherer->numbers, (uintptr_t)place.unit, (uint32_t)place.offset);
    if (!*number)
        *number = g_array_append_vals(gatherer->functions, &(DwarfFunction){place}, 1)->len;
    return *number - 1;
}

/* Returns false if the entry has no code. */
static bool add_body(CodeGatherer *gatherer, const DwarfEntry *entry, uint64_t offset)
{
    DwarfUnit *unit = gatherer->unit;
    guint first_range = gatherer->ranges->len;
    dwarf_add_ranges(unit, entry, gatherer->ranges);
    if (gatherer->ranges->len == first_range)
        return false;
    bool is_inlined = entry->tag == DW_TAG_inlined_subroutine;
    DwarfPlace place = is_inlined && dwarf_entry_has(entry, FIELD_ORIGIN)
                           ? dwarf_reference(unit, entry, FIELD_ORIGIN)
                           : (DwarfPlace){unit, offset};
    CodeBody body = {function_number(gatherer, place),
                     gatherer->bodies->len + 1,
                     first_range,
                     (uint32_t)dwarf_entry_number(entry, FIELD_FILE),
                     (uint32_t)dwarf_entry_number(entry, FIELD_LINE),
                     (uint16_t)dwarf_entry_number(entry, FIELD_COLUMN),
                     is_inlined};
    for (guint i = first_range; !is_inlined && i < gatherer->ranges->len; i++) {
        CodeRange range = g_array_index(gatherer->ranges, CodeRange, i);
        g_array_append_vals(
            gatherer->starts,
            &(FunctionRange){range.start, range.end, gatherer->bodies->len, (uint32_t)offset}, 1);
    }
    g_array_append_val(gatherer->bodies, body);
    return true;
}

static void gather(CodeGatherer *gatherer)
{
    DwarfUnit *unit = gatherer->unit;
    Cursor entries = dwarf_unit_entries(unit, 0);
    uint32_t
        open[MAX_NESTING]; /* at each depth: 1 + the index of the body that is the parent, or 0 */
    DwarfEntry entry;
    for (size_t depth = 0; cursor_left(&entries) && depth < MAX_NESTING;) {
        Cursor before = entries;
        if (!dwarf_unit_read(unit, &entries, &entry))
            return;
        bool is_body =
            (entry.tag == DW_TAG_subprogram || entry.tag == DW_TAG_inlined_subroutine) &&
            (dwarf_entry_has(&entry, FIELD_LOW_PC) || dwarf_entry_has(&entry, FIELD_RANGES)) &&
            add_body(gatherer, &entry, dwarf_unit_offset_of(unit, &before));
        if (entry.has_children)
            open[depth++] = is_body ? gatherer->bodies->len : 0;
        else if (!entry.tag && depth && open[--depth])
            g_array_index(gatherer->bodies, CodeBody, open[depth] - 1).end = gatherer->bodies->len;
    }
}

/* A GArray may have twice the room that it needs. */
static void *shrink(GArray *array)
{
    void *items = g_memdup2(array->data, (gsize)array->len * g_array_get_element_size(array));
    g_array_unref(array);
    return items;
}

UnitCode *unit_code_new(DwarfUnit *unit)
{
    CodeGatherer gatherer = {unit, g_array_new(false, false, sizeof(CodeBody)),
                             g_array_new(false, false, sizeof(CodeRange)),
                             g_array_new(false, false, sizeof(DwarfFunction)),
                             g_array_new(false, false, sizeof(FunctionRange))};
    gather(&gatherer);
    id_map_clear(&gatherer.numbers);
    g_array_sort(gatherer.starts, compare_leading_key);
    UnitCode *code = g_new(UnitCode, 1);
    *code =
        (UnitCode){unit, dwarf_full_path(unit, unit->name), .body_count = gatherer.bodies->len,
                   .function_count = gatherer.functions->len, .start_count = gatherer.starts->len};
    g_array_append_vals(gatherer.bodies, &(CodeBody){.first_range = gatherer.ranges->len}, 1);
    code->bodies = shrink(gatherer.bodies);
    code->ranges = shrink(gatherer.ranges);
    code->functions = shrink(gatherer.functions);
    code->starts = shrink(gatherer.starts);
    /* That is cheaper than unpacking the unit again for each new function. */
    for (size_t i = 0;
         debug_section_is_streamed(unit->file->parts[PART_INFO]) && i < code->function_count; i++)
        if (code->functions[i].place.unit == unit)
            dwarf_describe_function(&code->functions[i], unit);
    return code;
}

void unit_code_free(UnitCode *code)
{
    g_free(code->bodies);
    g_free(code->ranges);
    g_free(code->functions);
    g_free(code->starts);
    g_clear_pointer(&code->own_code, g_hash_table_unref);
    g_free(code);
}

static const FunctionRange *range_at(const UnitCode *code, uint64_t address)
{
    size_t count = count_at_most(code->starts, code->start_count, sizeof *code->starts, address);
    for (size_t back = 1; back <= MIN(count, MAX_OVERLAPS); back++)
        if (address < code->starts[count - back].end)
            return &code->starts[count - back];
    return NULL;
}

const CodeBody *unit_code_function_at(const UnitCode *code, uint64_t address)
{
    const FunctionRange *range = range_at(code, address);
    return range ? &code->bodies[range->body] : NULL;
}

static CallChoice choose_call(const UnitCode *code, const CodeBody *outer, uint64_t address)
{
    CallChoice choice = {outer, NULL, {0, UINT64_MAX}};
    const CodeBody *end = code->bodies + outer->end;
    for (const CodeBody *body = outer + 1; body < end; body = code->bodies + body->end) {
        for (uint32_t i = body->first_range; body->is_inlined && i < body[1].first_range; i++) {
            CodeRange range = code->ranges[i];
            if (range.end <= address)
                choice.holds.start = MAX(choice.holds.start, range.end);
            else if (range.start > address)
                choice.holds.end = MIN(choice.holds.end, range.start);
            else
                return (CallChoice){
                    outer,
                    body,
                    {MAX(choice.holds.start, range.start), MIN(choice.holds.end, range.end)}};
        }
    }
    return choice;
}

const CodeBody *unit_code_call_at(UnitCode *code, const CodeBody *outer, uint64_t address)
{
    CallChoice *last = &code->choices[(size_t)(outer - code->bodies) % KEPT_CHOICES];
    if (last->outer != outer || address < last->holds.start || address >= last->holds.end)
        *last = choose_call(code, outer, address);
    return last->call;
}

const DwarfFunction *unit_code_function_of(UnitCode *code, const CodeBody *body)
{
    dwarf_describe_function(&code->functions[body->function], code->unit);
    return &code->functions[body->function];
}

static void *key_of(const DwarfFunction *function)
{
    return GSIZE_TO_POINTER(hash_pair((uintptr_t)function->place.unit, function->place.offset));
}

uint64_t unit_code_own_start(UnitCode *code, const DwarfFunction *function)
{
    if (!code->own_code) {
        code->own_code = g_hash_table_new(NULL, NULL);
        for (const CodeBody *body = code->bodies; body < code->bodies + code->body_count; body++)
            if (!body->is_inlined && unit_code_function_of(code, body)->lacks_linker_name)
                g_hash_table_insert(code->own_code, key_of(unit_code_function_of(code, body)),
                                    GSIZE_TO_POINTER(code->ranges[body->first_range].start));
    }
    return GPOINTER_TO_SIZE(g_hash_table_lookup(code->own_code, key_of(function)));
}

const char *unit_code_callee(UnitCode *code, uint64_t return_address)
{
    const FunctionRange *range = range_at(code, return_address - 1);
    if (!range)
        return NULL;
    DwarfUnit *unit = code->unit;
    Cursor entries = dwarf_unit_entries(unit, range->entry_offset);
    DwarfEntry entry;
    size_t depth = 0;
    do {
        if (!dwarf_unit_read(unit, &entries, &entry))
            return NULL;
        if (dwarf_entry_has(&entry, FIELD_CALLEE) &&
            dwarf_address(unit, &entry, FIELD_LOW_PC) == return_address) {
            DwarfFunction callee = {dwarf_reference(unit, &entry, FIELD_CALLEE)};
            dwarf_describe_function(&callee, unit);
            return callee.name;
        }
        depth = depth + entry.has_children - !entry.tag;
    } while (depth);
    return NULL;
}
