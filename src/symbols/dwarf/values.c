/* Strings, addresses, references and lists of ranges, of DWARF 2 to 5 and GNU's extensions. */
#include "symbols/dwarf/values.h"

#include <dwarf.h>

static const char *text_in(const DwarfFile *file, DwarfPart part, uint64_t offset)
{
    Cursor rest = debug_section_from(file->parts[part], offset);
    const char *text = cursor_string(&rest);
    file->store->is_damaged |= rest.failed;
    return rest.failed ? NULL : text;
}

static uint64_t item_in(const DwarfFile *file, DwarfPart part, uint64_t base, uint64_t index,
                        size_t size)
{
    Cursor rest = debug_section_from(file->parts[part], base + index * size);
    uint64_t item = cursor_uint(&rest, size);
    file->store->is_damaged |= rest.failed;
    return item;
}

static DwarfFile *shared_file_of(const DwarfUnit *unit)
{
    unit->file->store->lacks_shared_file |= !unit->file->shared;
    return unit->file->shared;
}

const char *dwarf_text_of(const DwarfUnit *unit, DwarfValue value)
{
    const DwarfFile *file = unit->file;
    switch (value.form) {
    case DW_FORM_string:
        return g_string_chunk_insert_const(file->store->text, (const char *)value.number);
    case DW_FORM_strp:
        return text_in(file, PART_STRINGS, value.number);
    case DW_FORM_line_strp:
        return text_in(file, PART_LINE_STRINGS, value.number);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return shared_file_of(unit) ? text_in(file->shared, PART_STRINGS, value.number) : NULL;
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        return text_in(file, PART_STRINGS,
                       item_in(file, PART_STRING_OFFSETS, unit->strings_base, value.number,
                               unit->format.offset_bytes));
    default:
        return NULL;
    }
}

const char *dwarf_text(const DwarfUnit *unit, const DwarfEntry *entry, DwarfField field)
{
    return dwarf_entry_has(entry, field) ? dwarf_text_of(unit, entry->values[field]) : NULL;
}

static uint64_t indexed_address(const DwarfUnit *unit, uint64_t index)
{
    unit = unit->skeleton ? unit->skeleton : unit;
    return item_in(unit->file, PART_ADDRESSES, unit->addresses_base, index,
                   unit->format.address_bytes);
}

static bool is_indexed_address(uint32_t form)
{
    return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

uint64_t dwarf_address(const DwarfUnit *unit, const DwarfEntry *entry, DwarfField field)
{
    if (!dwarf_entry_has(entry, field))
        return 0;
    DwarfValue value = entry->values[field];
    if (value.form != FORM_ADDRESS_WITH_OFFSET)
        return is_indexed_address(value.form) ? indexed_address(unit, value.number) : value.number;
    uint64_t base = indexed_address(unit, value.number >> 32);
    return dwarf_is_dropped(unit, base) ? 0 : base + (uint32_t)value.number;
}

static DwarfPlace place_in(DwarfFile *file, uint64_t offset)
{
    if (!file)
        return (DwarfPlace){0};
    dwarf_file_list(file, NULL, NULL);
    for (guint low = 0, high = file->units->len; low < high;) {
        guint middle = low + (high - low) / 2;
        DwarfUnit *unit = file->units->pdata[middle];
        if (offset - unit->offset < unit->size)
            return (DwarfPlace){unit, offset - unit->offset};
        if (offset < unit->offset)
            high = middle;
        else
            low = middle + 1;
    }
    return (DwarfPlace){0};
}

DwarfPlace dwarf_reference(DwarfUnit *unit, const DwarfEntry *entry, DwarfField field)
{
    if (!dwarf_entry_has(entry, field))
        return (DwarfPlace){0};
    DwarfValue value = entry->values[field];
    if (value.form == DW_FORM_ref_addr)
        return unit->skeleton ? (DwarfPlace){0} : place_in(unit->file, value.number);
    if (value.form == DW_FORM_GNU_ref_alt || value.form == DW_FORM_ref_sup4 ||
        value.form == DW_FORM_ref_sup8)
        return place_in(shared_file_of(unit), value.number);
    bool is_inside = value.form >= DW_FORM_ref1 && value.form <= DW_FORM_ref_udata &&
                     value.number >= unit->header_bytes && value.number < unit->size;
    return (DwarfPlace){is_inside ? unit : NULL, value.number};
}

static void add(const DwarfUnit *unit, GArray *ranges, uint64_t start, uint64_t end)
{
    if (!dwarf_is_dropped(unit, start) && end > start)
        g_array_append_vals(ranges, &(CodeRange){start, end}, 1);
}

static uint64_t base_address_of(const DwarfUnit *unit)
{
    return (unit->skeleton ? unit->skeleton : unit)->base_address;
}

/* Before DWARF 5. */
static void add_pairs(const DwarfUnit *unit, uint64_t offset, GArray *ranges)
{
    const DwarfUnit *owner = unit->skeleton ? unit->skeleton : unit;
    Cursor list = debug_section_from(owner->file->parts[PART_RANGES],
                                     offset + (unit->skeleton ? owner->split_ranges_base : 0));
    size_t size = unit->format.address_bytes;
    uint64_t base = base_address_of(unit);
    bool is_dropped = false;
    for (;;) {
        uint64_t start = cursor_uint(&list, size);
        uint64_t end = cursor_uint(&list, size);
        if (!start && !end)
            break;
        if (start == UINT64_MAX >> (64 - 8 * size)) {
            base = end;
            is_dropped = base && dwarf_is_dropped(unit, base);
        } else if (!is_dropped) {
            add(unit, ranges, base + start, base + end);
        }
    }
    unit->file->store->is_damaged |= list.failed;
}

static void add_list(const DwarfUnit *unit, uint64_t offset, GArray *ranges)
{
    Cursor list = debug_section_from(unit->file->parts[PART_RANGE_LISTS], offset);
    size_t size = unit->format.address_bytes;
    uint64_t base = base_address_of(unit);
    bool is_dropped = false;
    for (uint8_t kind; (kind = cursor_u8(&list)) != DW_RLE_end_of_list;) {
        if (kind > DW_RLE_start_length)
            cursor_fail(&list);
        uint64_t first =
            kind >= DW_RLE_base_address ? cursor_uint(&list, size) : cursor_varint(&list);
        first = kind <= DW_RLE_startx_length ? indexed_address(unit, first) : first;
        if (kind == DW_RLE_base_addressx || kind == DW_RLE_base_address) {
            base = first;
            is_dropped = dwarf_is_dropped(unit, base);
            continue;
        }
        uint64_t second =
            kind == DW_RLE_start_end ? cursor_uint(&list, size) : cursor_varint(&list);
        if (kind == DW_RLE_startx_length || kind == DW_RLE_start_length)
            add(unit, ranges, first, first + second);
        else if (kind != DW_RLE_offset_pair)
            add(unit, ranges, first,
                kind == DW_RLE_startx_endx ? indexed_address(unit, second) : second);
        else if (!is_dropped)
            add(unit, ranges, base + first, base + second);
    }
    unit->file->store->is_damaged |= list.failed;
}

void dwarf_add_ranges(const DwarfUnit *unit, const DwarfEntry *entry, GArray *ranges)
{
    if (dwarf_entry_has(entry, FIELD_RANGES)) {
        DwarfValue value = entry->values[FIELD_RANGES];
        if (unit->format.version < 5)
            add_pairs(unit, value.number, ranges);
        else if (value.form != DW_FORM_rnglistx)
            add_list(unit, unit->range_lists_start + value.number, ranges);
        else
            add_list(unit,
                     unit->ranges_base + item_in(unit->file, PART_RANGE_LISTS, unit->ranges_base,
                                                 value.number, unit->format.offset_bytes),
                     ranges);
    } else if (dwarf_entry_has(entry, FIELD_LOW_PC) && dwarf_entry_has(entry, FIELD_HIGH_PC)) {
        uint64_t start = dwarf_address(unit, entry, FIELD_LOW_PC);
        uint32_t form = entry->values[FIELD_HIGH_PC].form;
        bool is_length =
            form != DW_FORM_addr && form != FORM_ADDRESS_WITH_OFFSET && !is_indexed_address(form);
        add(unit, ranges, start,
            dwarf_address(unit, entry, FIELD_HIGH_PC) + (is_length ? start : 0));
    }
}
