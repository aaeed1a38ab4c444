/* Reads the dynamic segment, and sizes its symbol table from the hash table. */
#include "symbols/dynamic_symbols.h"

#include "base/cursor.h"

static uint64_t tag_value(GBytes *dynamic, int64_t tag)
{
    gsize size;
    const void *bytes = g_bytes_get_data(dynamic, &size);
    for (Cursor cursor = cursor_over(bytes, size); cursor_left(&cursor);) {
        int64_t found = cursor_int(&cursor, 8);
        uint64_t value = cursor_u64(&cursor);
        if (found == tag || found == DT_NULL)
            return found == tag ? value : 0;
    }
    return 0;
}

static uint64_t tag_address(const Binary *binary, GBytes *dynamic, int64_t tag)
{
    uint64_t value = tag_value(dynamic, tag);
    return value >= binary->dynamic_bias ? value - binary->dynamic_bias : value;
}

/* The last symbol ends the chain that starts highest; a chain ends at a word with bit 0 set. */
static uint64_t count_by_gnu_hash(const Binary *binary, uint64_t address)
{
    g_autoptr(GBytes) table = binary_read_bytes(binary, address, UINT64_MAX);
    Cursor cursor = cursor_over(g_bytes_get_data(table, NULL), g_bytes_get_size(table));
    uint32_t bucket_count = cursor_u32(&cursor);
    uint32_t first_hashed = cursor_u32(&cursor);
    uint64_t filter_words = cursor_u32(&cursor);
    cursor_take(&cursor, sizeof(uint32_t) + filter_words * sizeof(uint64_t));
    uint64_t last = 0;
    for (uint32_t i = 0; i < bucket_count && !cursor.failed; i++) {
        uint32_t chain_start = cursor_u32(&cursor);
        last = MAX(last, chain_start);
    }
    if (last < first_hashed)
        return 0;
    cursor_take(&cursor, (last - first_hashed) * sizeof(uint32_t));
    while (!(cursor_u32(&cursor) & 1) && !cursor.failed)
        last++;
    return cursor.failed ? 0 : last + 1;
}

bool dynamic_symbols_read(const Binary *binary, GBytes **symbols, GBytes **strings)
{
    if (!binary->is_native)
        return false;
    g_autoptr(GBytes) dynamic =
        binary_read_bytes(binary, binary->dynamic.address, binary->dynamic.size);
    uint64_t gnu_hash = tag_address(binary, dynamic, DT_GNU_HASH);
    uint64_t hash = tag_address(binary, dynamic, DT_HASH);
    uint32_t hash_header[2] = {0};
    if (hash)
        binary_read(binary, hash, hash_header, sizeof hash_header);
    uint64_t count = gnu_hash ? count_by_gnu_hash(binary, gnu_hash) : hash_header[1];
    if (!count)
        return false;
    *symbols = binary_read_bytes(binary, tag_address(binary, dynamic, DT_SYMTAB),
                                 count * sizeof(Elf64_Sym));
    *strings = binary_read_bytes(binary, tag_address(binary, dynamic, DT_STRTAB),
                                 tag_value(dynamic, DT_STRSZ));
    return true;
}
