/* Parses the entries of .eh_frame (LSB 5.0, 10.6) and .debug_frame (DWARF 5, 6.4.1). */
#include "unwind/cfi_table.h"

#include "base/search.h"

#include <dwarf.h>

enum { HEADER_PAIR_BYTES = 8 };

typedef struct Entry {
    Cursor body;
    bool is_common;
    uint64_t common_offset;
    uint64_t next_offset;
} Entry;

static uint64_t read_encoded(Cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    case DW_EH_PE_uleb128:
        return cursor_varint(cursor);
    case DW_EH_PE_sleb128:
        return (uint64_t)cursor_signed_varint(cursor);
    case DW_EH_PE_udata2:
        return cursor_u16(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata2:
        return (uint64_t)cursor_int(cursor, 2);
    case DW_EH_PE_sdata4:
        return (uint64_t)cursor_int(cursor, 4);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

uint64_t cfi_table_read_address(const CfiTable *table, Cursor *cursor, uint8_t encoding)
{
    uint64_t here = table->address + (uint64_t)(cursor->at - table->bytes);
    uint64_t value = read_encoded(cursor, encoding);
    if ((encoding & 0xf0) == DW_EH_PE_pcrel)
        return here + value;
    if ((encoding & 0xf0) != DW_EH_PE_absptr)
        cursor_fail(cursor);
    return value;
}

static bool read_entry(const CfiTable *table, uint64_t offset, Entry *entry)
{
    Cursor cursor = cursor_over(table->bytes, table->size);
    cursor_take(&cursor, offset);
    uint64_t length = cursor_u32(&cursor);
    bool is_wide = length == UINT32_MAX;
    if (is_wide)
        length = cursor_u64(&cursor);
    entry->body = cursor_slice(&cursor, length);
    if (cursor.failed || length == 0)
        return false;

    uint64_t id_offset = (uint64_t)(entry->body.at - table->bytes);
    entry->next_offset = id_offset + length;
    if (table->is_debug_frame) {
        entry->common_offset = cursor_uint(&entry->body, is_wide ? 8 : 4);
        entry->is_common = entry->common_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
    } else {
        uint32_t distance = cursor_u32(&entry->body);
        entry->common_offset = id_offset - distance;
        entry->is_common = distance == 0;
    }
    return !entry->body.failed;
}

static void read_augmentation(const char *letters, Cursor data, CfiFunction *function)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            function->pointer_encoding = cursor_u8(&data);
        else if (*letters == 'S')
            function->is_signal_frame = true;
        else if (*letters == 'L')
            cursor_u8(&data);
        else if (*letters == 'P')
            read_encoded(&data, cursor_u8(&data));
    }
}

static bool read_common(uint64_t offset, CfiFunction *function, bool *is_augmented)
{
    Entry entry;
    if (!read_entry(function->table, offset, &entry) || !entry.is_common)
        return false;
    Cursor *body = &entry.body;
    uint8_t version = cursor_u8(body);
    const char *letters = cursor_string(body);
    /* Version 4 adds a byte each for the sizes of an address and of a segment selector. */
    if (version == 4 && cursor_u16(body) != (function->table->is_i386 ? 4 : 8))
        return false;
    function->code_alignment = cursor_varint(body);
    function->data_alignment = cursor_signed_varint(body);
    function->return_column = version == 1 ? cursor_u8(body) : cursor_varint(body);
    *is_augmented = letters[0] == 'z';
    if (*is_augmented)
        read_augmentation(letters + 1, cursor_slice(body, cursor_varint(body)), function);
    else if (letters[0] == 'S' && !letters[1])
        function->is_signal_frame = true;
    else if (letters[0])
        return false;
    function->common_instructions = *body;
    return !body->failed && (version == 1 || version == 3 || version == 4);
}

static bool read_function(const CfiTable *table, Entry *entry, CfiFunction *function)
{
    bool is_augmented = false;
    *function = (CfiFunction){
        .table = table, .pointer_encoding = table->is_i386 ? DW_EH_PE_udata4 : DW_EH_PE_absptr};
    if (entry->is_common || !read_common(entry->common_offset, function, &is_augmented))
        return false;
    Cursor *body = &entry->body;
    function->start = cfi_table_read_address(table, body, function->pointer_encoding);
    function->end = function->start + read_encoded(body, function->pointer_encoding);
    if (is_augmented)
        cursor_take(body, cursor_varint(body));
    function->instructions = *body;
    return !body->failed;
}

bool cfi_table_use_header(CfiTable *table, const uint8_t *header, size_t size, uint64_t address)
{
    const CfiTable header_section = {.bytes = header, .size = size, .address = address};
    Cursor cursor = cursor_over(header, size);
    uint8_t version = cursor_u8(&cursor);
    uint8_t section_encoding = cursor_u8(&cursor);
    uint8_t count_encoding = cursor_u8(&cursor);
    uint8_t pair_encoding = cursor_u8(&cursor);
    if (version != 1)
        return false;
    table->address = cfi_table_read_address(&header_section, &cursor, section_encoding);
    uint64_t count = read_encoded(&cursor, count_encoding);
    if (cursor.failed || pair_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        count > cursor_left(&cursor) / HEADER_PAIR_BYTES)
        return false;
    table->header_pairs = cursor.at;
    table->header_address = address;
    table->function_count = count;
    return true;
}

size_t cfi_table_list(const CfiTable *table, CfiIndexEntry *entries, size_t capacity)
{
    size_t count = 0;
    Entry entry;
    for (uint64_t offset = 0; read_entry(table, offset, &entry); offset = entry.next_offset) {
        CfiFunction function;
        /* The linker leaves the entries of discarded functions at address 0. */
        if (!read_function(table, &entry, &function) || !function.start ||
            function.end <= function.start)
            continue;
        if (count < capacity)
            entries[count] = (CfiIndexEntry){function.start, offset};
        count++;
    }
    return count;
}

static uint64_t header_word(const CfiTable *table, size_t pair, size_t word)
{
    int32_t relative;
    memcpy(&relative, table->header_pairs + pair * HEADER_PAIR_BYTES + word * sizeof relative,
           sizeof relative);
    return table->header_address + (uint64_t)(int64_t)relative;
}

/* Returns the offset of the last entry that starts at or before `address`, or UINT64_MAX. */
static uint64_t search(const CfiTable *table, uint64_t address)
{
    size_t high = table->function_count;
    if (!table->header_pairs) {
        size_t below = count_at_most(table->index, high, sizeof *table->index, address);
        return below ? table->index[below - 1].entry_offset : UINT64_MAX;
    }
    size_t low = 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (header_word(table, middle, 0) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? header_word(table, low - 1, 1) - table->address : UINT64_MAX;
}

bool cfi_table_find(const CfiTable *table, uint64_t address, CfiFunction *function)
{
    Entry entry;
    return read_entry(table, search(table, address), &entry) &&
           read_function(table, &entry, function) && address >= function->start &&
           address < function->end;
}
