/* Reads the headers of units (DWARF 5, 7.5.1), and keeps the entries of only a few in memory. */
#include "symbols/dwarf/unit.h"

#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/values.h"

#include <dwarf.h>

enum { MAX_HEADER_BYTES = 40, USUAL_ROOT_BYTES = 1024, MAX_LOADED_BYTES = 12 << 20 };

DwarfFile *dwarf_file_open(DwarfStore *store, const Binary *binary, bool is_split)
{
    static const char *const names[PART_COUNT] = {"info",     "abbrev",      "line", "str",
                                                  "line_str", "str_offsets", "addr", "ranges",
                                                  "rnglists", "cu_index"};
    DwarfFile *file = g_new0(DwarfFile, 1);
    file->store = store;
    for (DwarfPart part = 0; part < PART_COUNT; part++) {
        g_autofree char *name =
            g_strconcat(names[part], is_split && part != PART_PACKAGE_INDEX ? ".dwo" : "", NULL);
        file->parts[part] = debug_section_open(binary, name, store->spares_memory);
    }
    return file;
}

void dwarf_file_close(DwarfFile *file)
{
    g_clear_pointer(&file->units, g_ptr_array_unref);
    g_clear_pointer(&file->last_abbreviations, abbreviations_unref);
    for (DwarfPart part = 0; part < PART_COUNT; part++)
        debug_section_close(file->parts[part]);
    g_free(file);
}

bool dwarf_file_has_failed(const DwarfFile *file)
{
    for (DwarfPart part = 0; part < PART_COUNT; part++)
        if (debug_section_has_failed(file->parts[part]))
            return true;
    return false;
}

static void unload(DwarfUnit *unit)
{
    if (!unit->bytes)
        return;
    DwarfStore *store = unit->file->store;
    g_queue_unlink(&store->loaded_units, &unit->link);
    store->loaded_bytes -= g_bytes_get_size(unit->bytes);
    g_clear_pointer(&unit->bytes, g_bytes_unref);
    g_clear_pointer(&unit->abbreviations, abbreviations_unref);
    g_clear_pointer(&unit->scopes, g_array_unref);
}

void dwarf_store_trim(DwarfStore *store)
{
    /* One unit may be larger than the limit, and it is likely to be needed again. */
    while (store->loaded_bytes > MAX_LOADED_BYTES && store->loaded_units.length > 2)
        unload(store->loaded_units.head->data);
}

DwarfUnit *dwarf_unit_new(DwarfFile *file, uint64_t offset)
{
    g_autoptr(GBytes) bytes = debug_section_read(file->parts[PART_INFO], offset, MAX_HEADER_BYTES);
    const uint8_t *start = g_bytes_get_data(bytes, NULL);
    Cursor header = cursor_over(start, g_bytes_get_size(bytes));
    DwarfUnit unit = {file, offset};
    DwarfFormat *format = &unit.format;
    uint64_t length = dwarf_read_length(&header, format);
    unit.size = length + (format->offset_bytes == 8 ? 12 : 4);
    uint16_t version = cursor_u16(&header);
    format->version = (uint8_t)version;
    uint8_t type = version >= 5 ? cursor_u8(&header) : DW_UT_compile;
    format->address_bytes = version >= 5 ? cursor_u8(&header) : 0;
    unit.abbreviations_offset = cursor_uint(&header, format->offset_bytes);
    format->address_bytes += version >= 5 ? 0 : cursor_u8(&header);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        unit.split_id = cursor_u64(&header);
    else if (type == DW_UT_type || type == DW_UT_split_type)
        cursor_take(&header, sizeof(uint64_t) + format->offset_bytes);
    unit.header_bytes = (uint8_t)(g_bytes_get_size(bytes) - cursor_left(&header));
    uint64_t room = debug_section_size(file->parts[PART_INFO]) - offset;
    bool is_sound = !header.failed && version >= 2 && version <= 5 && length < room &&
                    unit.size <= room && unit.size >= unit.header_bytes &&
                    (format->address_bytes == 4 || format->address_bytes == 8);
    file->store->is_damaged |= !is_sound;
    return is_sound ? g_memdup2(&unit, sizeof unit) : NULL;
}

void dwarf_unit_free(DwarfUnit *unit)
{
    unload(unit);
    g_clear_pointer(&unit->lines, line_table_free);
    g_free(unit);
}

/* After dwz or link-time optimisation, many units in a row share one table. */
static Abbreviations *abbreviations_of(const DwarfUnit *unit)
{
    DwarfFile *file = unit->file;
    DwarfFormat format = unit->format;
    uint64_t key = unit->abbreviations_offset << 12 | (uint64_t)format.version << 8 |
                   (uint64_t)format.offset_bytes << 4 | format.address_bytes;
    if (key != file->last_abbreviations_key) {
        g_clear_pointer(&file->last_abbreviations, abbreviations_unref);
        file->last_abbreviations = abbreviations_read(
            debug_section_from(file->parts[PART_ABBREVIATIONS], unit->abbreviations_offset), format,
            0);
        file->last_abbreviations_key = key;
    }
    return file->last_abbreviations;
}

/* Most units are never read further, so a table that is not shared is read only for this entry. */
static bool read_root(const DwarfUnit *unit, Cursor entries, DwarfEntry *root)
{
    DwarfFile *file = unit->file;
    if (unit->abbreviations_offset == file->last_root_table)
        return dwarf_read_entry(&entries, abbreviations_of(unit), root);
    file->last_root_table = unit->abbreviations_offset;
    Abbreviations *layouts = abbreviations_read(
        debug_section_from(file->parts[PART_ABBREVIATIONS], unit->abbreviations_offset),
        unit->format, cursor_varint(&(Cursor){entries.at, entries.end}));
    bool is_read = dwarf_read_entry(&entries, layouts, root);
    abbreviations_unref(layouts);
    return is_read;
}

static void take_root(DwarfUnit *unit, const DwarfEntry *root)
{
    unit->has_read_root = true;
    unit->language = (uint16_t)dwarf_entry_number(root, FIELD_LANGUAGE);
    unit->split_id += dwarf_entry_number(root, FIELD_SPLIT_ID);
    if (!unit->skeleton) {
        unit->has_lines = dwarf_entry_has(root, FIELD_LINE_TABLE);
        unit->lines_offset = dwarf_entry_number(root, FIELD_LINE_TABLE);
        unit->strings_base = dwarf_entry_number(root, FIELD_STRINGS_BASE);
        unit->addresses_base = dwarf_entry_number(root, FIELD_ADDRESSES_BASE);
        unit->ranges_base = dwarf_entry_number(root, FIELD_RANGES_BASE);
        unit->split_ranges_base = dwarf_entry_number(root, FIELD_SPLIT_RANGES_BASE);
        unit->base_address = dwarf_address(unit, root, FIELD_LOW_PC);
        unit->split_name = dwarf_text(unit, root, FIELD_SPLIT_NAME);
    }
    unit->name = dwarf_text(unit, root, FIELD_NAME);
    unit->folder = dwarf_text(unit, root, FIELD_FOLDER);
}

/* Reads no more of the unit than its first entry, if that is of the usual size. */
static void visit_root(DwarfUnit *unit, uint64_t size, DwarfUnitVisitor *visit, void *context)
{
    g_autoptr(GBytes) bytes = debug_section_read(unit->file->parts[PART_INFO], unit->offset, size);
    Cursor entries = cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    cursor_take(&entries, unit->header_bytes);
    DwarfEntry root;
    if (read_root(unit, entries, &root)) {
        take_root(unit, &root);
        unit->file->store->is_damaged |= !root.fields && root.tag != DW_TAG_partial_unit &&
                                         root.tag != DW_TAG_type_unit &&
                                         root.tag != DW_TAG_compile_unit;
        visit(context, unit, &root);
    } else if (size < unit->size) {
        visit_root(unit, unit->size, visit, context);
    } else {
        unit->file->store->is_damaged = true;
    }
}

void dwarf_file_list(DwarfFile *file, DwarfUnitVisitor *visit, void *context)
{
    if (file->units)
        return;
    file->units = g_ptr_array_new_with_free_func((GDestroyNotify)dwarf_unit_free);
    uint64_t size = debug_section_size(file->parts[PART_INFO]);
    DwarfUnit *unit;
    for (uint64_t at = 0; at < size && (unit = dwarf_unit_new(file, at)); at += unit->size) {
        g_ptr_array_add(file->units, unit);
        if (visit)
            visit_root(unit, MIN(unit->size, USUAL_ROOT_BYTES), visit, context);
    }
}

Cursor dwarf_unit_entries(DwarfUnit *unit, uint64_t offset)
{
    DwarfStore *store = unit->file->store;
    if (unit->bytes) {
        g_queue_unlink(&store->loaded_units, &unit->link);
    } else {
        unit->bytes = debug_section_read(unit->file->parts[PART_INFO], unit->offset, unit->size);
        unit->abbreviations = g_rc_box_acquire(abbreviations_of(unit));
        store->loaded_bytes += g_bytes_get_size(unit->bytes);
    }
    unit->link = (GList){unit};
    g_queue_push_tail_link(&store->loaded_units, &unit->link);
    Cursor entries =
        cursor_over(g_bytes_get_data(unit->bytes, NULL), g_bytes_get_size(unit->bytes));
    cursor_take(&entries, unit->header_bytes);
    DwarfEntry root;
    if (!unit->has_read_root && dwarf_unit_read(unit, &(Cursor){entries.at, entries.end}, &root))
        take_root(unit, &root);
    cursor_take(&entries, offset ? offset - unit->header_bytes : 0);
    return entries;
}

bool dwarf_unit_read(DwarfUnit *unit, Cursor *entries, DwarfEntry *entry)
{
    if (dwarf_read_entry(entries, unit->abbreviations, entry))
        return true;
    unit->file->store->is_damaged = true;
    return false;
}
