/* Most entries describe types and variables, so the size of each layout is worked out beforehand
 * where it is fixed, and they are stepped over at once. */
#include "symbols/dwarf/entry.h"

#include <dwarf.h>

enum { VARIABLE_SIZE = -1, MAX_CODE = 1 << 20, NO_FIELD = FIELD_COUNT };

typedef struct AttributeLayout {
    uint16_t form;
    uint8_t field;
    int8_t size;
    uint32_t constant; /* of DW_FORM_implicit_const */
} AttributeLayout;

typedef struct EntryLayout {
    uint32_t tag;
    uint32_t first; /* of its attributes */
    uint32_t count;
    int32_t size;
    bool has_children;
    bool is_wanted;
} EntryLayout;

struct Abbreviations {
    DwarfFormat format;
    GArray *entries; /* by code */
    GArray *attributes;
};

static int size_of_form(DwarfFormat format, uint64_t form)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return 8;
    case DW_FORM_addr:
        return format.address_bytes;
    case DW_FORM_ref_addr:
        return format.version == 2 ? format.address_bytes : format.offset_bytes;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return format.offset_bytes;
    default:
        return VARIABLE_SIZE;
    }
}

/* LLVM's index of an address, with an offset from that. The value gets both, 32 bits each. */
static uint64_t read_address_with_offset(Cursor *cursor)
{
    uint64_t index = cursor_varint(cursor);
    return index << 32 | cursor_u32(cursor);
}

static uint64_t read_variable(Cursor *cursor, uint64_t form)
{
    switch (form) {
    case DW_FORM_string:
        return (uintptr_t)cursor_string(cursor);
    case DW_FORM_sdata:
        return (uint64_t)cursor_signed_varint(cursor);
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return cursor_varint(cursor);
    case FORM_ADDRESS_WITH_OFFSET:
        return read_address_with_offset(cursor);
    case DW_FORM_block:
    case DW_FORM_exprloc:
        cursor_take(cursor, cursor_varint(cursor));
        return 0;
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
        cursor_take(cursor, cursor_uint(cursor, form == DW_FORM_block1   ? 1
                                                : form == DW_FORM_block2 ? 2
                                                                         : 4));
        return 0;
    case DW_FORM_data16:
        cursor_take(cursor, 16);
        return 0;
    default:
        cursor_fail(cursor);
        return 0;
    }
}

DwarfValue dwarf_read_value(Cursor *cursor, DwarfFormat format, uint64_t form)
{
    form = form == DW_FORM_indirect ? cursor_varint(cursor) : form;
    int size = size_of_form(format, form);
    uint64_t number = size == VARIABLE_SIZE ? read_variable(cursor, form)
                      : size                ? cursor_uint(cursor, (size_t)size)
                                            : 0;
    return (DwarfValue){(uint32_t)form, number};
}

uint64_t dwarf_read_length(Cursor *cursor, DwarfFormat *format)
{
    uint64_t length = cursor_u32(cursor);
    format->offset_bytes = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? cursor_u64(cursor) : length;
}

static uint8_t field_of(uint64_t attribute, uint64_t tag)
{
    static const struct {
        uint16_t attribute;
        uint8_t field;
    } fields[] = {
        {DW_AT_name, FIELD_NAME},
        {DW_AT_linkage_name, FIELD_LINKER_NAME},
        {DW_AT_MIPS_linkage_name, FIELD_LINKER_NAME},
        {DW_AT_abstract_origin, FIELD_ORIGIN},
        {DW_AT_specification, FIELD_ORIGIN},
        {DW_AT_call_origin, FIELD_CALLEE},
        {DW_AT_low_pc, FIELD_LOW_PC},
        {DW_AT_call_return_pc, FIELD_LOW_PC},
        {DW_AT_high_pc, FIELD_HIGH_PC},
        {DW_AT_ranges, FIELD_RANGES},
        {DW_AT_decl_file, FIELD_FILE},
        {DW_AT_decl_line, FIELD_LINE},
        {DW_AT_call_file, FIELD_FILE},
        {DW_AT_call_line, FIELD_LINE},
        {DW_AT_call_column, FIELD_COLUMN},
        {DW_AT_language, FIELD_LANGUAGE},
        {DW_AT_comp_dir, FIELD_FOLDER},
        {DW_AT_stmt_list, FIELD_LINE_TABLE},
        {DW_AT_str_offsets_base, FIELD_STRINGS_BASE},
        {DW_AT_addr_base, FIELD_ADDRESSES_BASE},
        {DW_AT_GNU_addr_base, FIELD_ADDRESSES_BASE},
        {DW_AT_rnglists_base, FIELD_RANGES_BASE},
        {DW_AT_GNU_ranges_base, FIELD_SPLIT_RANGES_BASE},
        {DW_AT_dwo_name, FIELD_SPLIT_NAME},
        {DW_AT_GNU_dwo_name, FIELD_SPLIT_NAME},
        {DW_AT_GNU_dwo_id, FIELD_SPLIT_ID},
    };
    if (tag == DW_TAG_GNU_call_site && attribute == DW_AT_abstract_origin)
        return FIELD_CALLEE;
    if (tag == DW_TAG_inlined_subroutine &&
        (attribute == DW_AT_decl_file || attribute == DW_AT_decl_line))
        return NO_FIELD;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].attribute == attribute)
            return fields[i].field;
    return NO_FIELD;
}

static bool names_code(uint64_t tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site ||
           tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit || tag == DW_TAG_skeleton_unit;
}

static EntryLayout read_layout(Cursor *table, Abbreviations *abbreviations)
{
    EntryLayout layout = {(uint32_t)cursor_varint(table), abbreviations->attributes->len};
    layout.has_children = cursor_u8(table);
    layout.is_wanted = names_code(layout.tag);
    for (;;) {
        uint64_t name = cursor_varint(table);
        uint64_t form = cursor_varint(table);
        if (!name && !form)
            return layout;
        AttributeLayout attribute = {
            (uint16_t)form, layout.is_wanted ? field_of(name, layout.tag) : NO_FIELD,
            (int8_t)size_of_form(abbreviations->format, form),
            form == DW_FORM_implicit_const ? (uint32_t)cursor_signed_varint(table) : 0};
        bool is_fixed = layout.size != VARIABLE_SIZE && attribute.size != VARIABLE_SIZE &&
                        layout.count < MAX_CODE;
        layout.size = is_fixed ? layout.size + attribute.size : VARIABLE_SIZE;
        g_array_append_val(abbreviations->attributes, attribute);
        layout.count++;
    }
}

static void skip_layout(Cursor *table)
{
    cursor_varint(table);
    cursor_u8(table);
    for (uint64_t name = 1, form = 0; name || form;) {
        name = cursor_varint(table);
        form = cursor_varint(table);
        if (form == DW_FORM_implicit_const)
            cursor_signed_varint(table);
    }
}

Abbreviations *abbreviations_read(Cursor table, DwarfFormat format, uint64_t only_code)
{
    Abbreviations *abbreviations = g_rc_box_new(Abbreviations);
    *abbreviations =
        (Abbreviations){format, g_array_sized_new(false, true, sizeof(EntryLayout), 64),
                        g_array_sized_new(false, false, sizeof(AttributeLayout), 256)};
    for (uint64_t code; (code = cursor_varint(&table)) && code < MAX_CODE;) {
        if (only_code && code != only_code) {
            skip_layout(&table);
            continue;
        }
        EntryLayout layout = read_layout(&table, abbreviations);
        g_array_set_size(abbreviations->entries, MAX(abbreviations->entries->len, (guint)code + 1));
        g_array_index(abbreviations->entries, EntryLayout, code) = layout;
        if (only_code)
            break;
    }
    return abbreviations;
}

static void clear_abbreviations(void *pointer)
{
    Abbreviations *abbreviations = pointer;
    g_array_unref(abbreviations->entries);
    g_array_unref(abbreviations->attributes);
}

void abbreviations_unref(Abbreviations *abbreviations)
{
    g_rc_box_release_full(abbreviations, clear_abbreviations);
}

bool dwarf_read_entry(Cursor *cursor, const Abbreviations *abbreviations, DwarfEntry *entry)
{
    uint64_t code = cursor_varint(cursor);
    entry->tag = entry->fields = 0;
    entry->has_children = false;
    if (!code || code >= abbreviations->entries->len)
        return !code && !cursor->failed;
    const EntryLayout *layout = &g_array_index(abbreviations->entries, EntryLayout, code);
    entry->tag = layout->tag;
    entry->has_children = layout->has_children;
    bool is_skipped = !layout->is_wanted && layout->size != VARIABLE_SIZE;
    if (is_skipped)
        cursor_take(cursor, (uint64_t)layout->size);
    for (uint32_t i = 0; !is_skipped && i < layout->count; i++) {
        AttributeLayout attribute =
            g_array_index(abbreviations->attributes, AttributeLayout, layout->first + i);
        if (attribute.field == NO_FIELD && attribute.size != VARIABLE_SIZE) {
            cursor_take(cursor, (uint64_t)attribute.size);
            continue;
        }
        DwarfValue value = dwarf_read_value(cursor, abbreviations->format, attribute.form);
        value.number += attribute.constant;
        if (attribute.field != NO_FIELD) {
            entry->values[attribute.field] = value;
            entry->fields |= 1U << attribute.field;
        }
    }
    return entry->tag && !cursor->failed;
}
