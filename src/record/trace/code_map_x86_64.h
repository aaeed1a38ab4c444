/* Which bytes of an image's code anything may lead to. It looks at every byte that could begin a long jump or
 * hold a pointer, so it misses none, at the cost of a few that are no such thing. */
#pragma once

#include "symbols/files/binary.h"

typedef enum CodeMark {
    IS_CALLED = 1,
    IS_JUMPED_TO = 2,
    IS_POINTED_TO = 4,
    IS_PATCHED = 8
} CodeMark;

typedef struct CodeMap {
    uint64_t start;
    size_t size;
    GBytes *contents;
    const uint8_t *code;
    uint8_t *marks; /* for each byte */
} CodeMap;

/* It covers the executable segment that holds an address, and is empty if there is none. */
CodeMap code_map_new(const Binary *binary, uint64_t address);
void code_map_clear(CodeMap *map);

static inline bool code_map_has(const CodeMap *map, uint64_t address)
{
    return address - map->start < map->size;
}

static inline void code_map_mark(CodeMap *map, uint64_t address, CodeMark mark)
{
    if (code_map_has(map, address))
        map->marks[address - map->start] |= mark;
}

static inline unsigned code_map_marks(const CodeMap *map, uint64_t address)
{
    return code_map_has(map, address) ? map->marks[address - map->start] : 0;
}
