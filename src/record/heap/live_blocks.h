/* The blocks that a process holds, by address. Nearly all of them take two words. */
#pragma once

#include "util/block_map.h"

typedef struct Block {
    uint64_t address;
    uint64_t id; /* 0 if the block is unknown */
    uint64_t size;
} Block;

/* Zeroed memory holds no block. */
typedef struct LiveBlocks {
    BlockMap narrow; /* an address, and then the id above the size; or LIVE_BLOCK_IS_WIDE */
    BlockMap wide;   /* of Block, for the ids and sizes that do not fit there */
} LiveBlocks;

enum { NARROW_WORDS = 2, WIDE_WORDS = sizeof(Block) / sizeof(uint64_t), NARROW_SIZE_BITS = 24 };
#define LIVE_BLOCK_IS_WIDE ((1ULL << NARROW_SIZE_BITS) - 1)

/* Private: takes the block that a word of the narrow map stands for. */
BLOCK_MAP_INLINE Block live_blocks_unpack(LiveBlocks *blocks, uint64_t address, uint64_t word)
{
    if (__builtin_expect(word != LIVE_BLOCK_IS_WIDE, 1))
        return (Block){address, word >> NARROW_SIZE_BITS, word & LIVE_BLOCK_IS_WIDE};
    Block block = {address};
    block_map_take(&blocks->wide, WIDE_WORDS, address, &block);
    return block;
}

/* Returns the block that was at that address. */
BLOCK_MAP_INLINE Block live_blocks_put(LiveBlocks *blocks, Block block)
{
    uint64_t *entry = block_map_put(&blocks->narrow, NARROW_WORDS, block.address);
    Block old = live_blocks_unpack(blocks, block.address, entry[1]);
    entry[1] = block.id << NARROW_SIZE_BITS | block.size;
    if (__builtin_expect(block.size >> NARROW_SIZE_BITS || block.id >> (64 - NARROW_SIZE_BITS),
                         0)) {
        entry[1] = LIVE_BLOCK_IS_WIDE;
        *(Block *)block_map_put(&blocks->wide, WIDE_WORDS, block.address) = block;
    }
    return old;
}

BLOCK_MAP_INLINE Block live_blocks_take(LiveBlocks *blocks, uint64_t address)
{
    uint64_t entry[NARROW_WORDS] = {0};
    block_map_take(&blocks->narrow, NARROW_WORDS, address, entry);
    return live_blocks_unpack(blocks, address, entry[1]);
}

BLOCK_MAP_INLINE void live_blocks_prefetch(const LiveBlocks *blocks, uint64_t address)
{
    block_map_prefetch(&blocks->narrow, NARROW_WORDS, address);
}

static inline void live_blocks_clear(LiveBlocks *blocks)
{
    block_map_clear(&blocks->narrow);
    block_map_clear(&blocks->wide);
}
