/* Recognises a stack that has been walked before, without walking it.
 *
 * A walk by compact rules is decided by the words that it reads. A shape lists where those were.
 * If, from the same registers, the words there are the same again, so is the whole stack. */
#pragma once

#include "base/hash.h"
#include "unwind/walk.h"

enum { MAX_SHAPE_WORDS = 116 };

typedef struct StackShape {
    uint64_t key; /* the caller's; 0 if the shape is unused */
    uint64_t seed;
    uint16_t pair_count;
    bool reads_fp;                     /* the register, besides the stack */
    uint16_t offsets[MAX_SHAPE_WORDS]; /* from sp, in words */
} StackShape;

/* Fills in all but the key, from a complete walk of the caller's own stack, which ends at `top`.
 * Returns false if the walk needed more than compact rules, or read too much.
 *
 * `floor` is sp. Or it lies at a fixed place in a frame that saves fp, and the shape is of that frame's callers. */
bool stack_shape_learn(StackShape *shape, const RuleCache *rules, const Registers *registers,
                       const Backtrace *trace, uint64_t floor, uint64_t top);

/* Stands for the stack. `floor` must be what it was when the shape was learnt. */
static inline uint64_t stack_shape_hash_from(const StackShape *shape, uint64_t floor, uint64_t hash)
{
    const uint64_t *words = (const uint64_t *)floor;
    uint64_t key = shape->seed;
    for (size_t i = 0; i < shape->pair_count; i++)
        hash +=
            hash_keyed_pair(words[shape->offsets[2 * i]], words[shape->offsets[2 * i + 1]], &key);
    return hash;
}

static inline uint64_t stack_shape_hash(const StackShape *shape, const Registers *registers,
                                        uint64_t seed)
{
    uint64_t fp = shape->reads_fp ? registers->value[REGISTER_FP] : 0;
    return stack_shape_hash_from(
        shape, registers->value[REGISTER_SP],
        hash_product(registers->value[REGISTER_PC] ^ shape->seed, seed ^ fp));
}
