/* Scans the code for 32-bit displacements, and the data for addresses. */
#include "record/trace/code_map_x86_64.h"

static void scan_code(CodeMap *map)
{
    for (size_t at = 1; at + sizeof(int32_t) <= map->size; at++) {
        uint8_t opcode = map->code[at - 1];
        bool is_branch = at > 1 && (opcode & 0xf0) == 0x80 && map->code[at - 2] == 0x0f;
        if (opcode != 0xe8 && opcode != 0xe9 && !is_branch)
            continue;
        int32_t distance;
        memcpy(&distance, map->code + at, sizeof distance);
        code_map_mark(map, map->start + at + sizeof distance + (uint64_t)(int64_t)distance,
                      opcode == 0xe8 ? IS_CALLED : IS_JUMPED_TO);
    }
}

/* The addends of relocations are in a loaded segment too. */
static void scan_data(CodeMap *map, const Binary *binary, const Segment *segment)
{
    uint64_t start = (segment->address + 7) & ~7ULL;
    g_autoptr(GBytes) bytes = binary_read_bytes(binary, start, segment->size);
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, data + at, sizeof word);
        code_map_mark(map, word, IS_POINTED_TO);
    }
}

CodeMap code_map_new(const Binary *binary, uint64_t address)
{
    CodeMap map = {0};
    const Segment *segments = (const void *)binary->segments->data;
    for (guint i = 0; i < binary->segments->len && !map.contents; i++) {
        if (!segments[i].is_executable || address - segments[i].address >= segments[i].size)
            continue;
        map.start = segments[i].address;
        map.contents = binary_read_bytes(binary, map.start, segments[i].size);
        map.code = g_bytes_get_data(map.contents, &map.size);
        map.marks = g_malloc0(map.size + 1);
    }
    scan_code(&map);
    for (guint i = 0; map.size && i < binary->segments->len; i++)
        scan_data(&map, binary, &segments[i]);
    return map;
}

void code_map_clear(CodeMap *map)
{
    g_clear_pointer(&map->contents, g_bytes_unref);
    g_free(map->marks);
}
