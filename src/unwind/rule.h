/* Compact unwinding rules, and the cache that maps code addresses to them.
 *
 * Nearly every frame is described by one register, a frame size and where fp was saved. Such a
 * rule and the tag of its address share one 64-bit word, so threads and signal handlers use one
 * cache with relaxed atomics and no lock. */
#pragma once

#include "unwind/cfi_row.h"

typedef uint32_t Rule;

typedef enum RuleKind {
    RULE_NONE,      /* not cached, or too unusual for a compact rule */
    RULE_FROM_SP,   /* CFA = sp + size; for the return address, see return_depth */
    RULE_FROM_FP,   /* CFA = fp + size; likewise */
    RULE_OUTERMOST, /* the frame has no caller */
} RuleKind;

enum {
    RULE_KIND_BITS = 2,
    RULE_SIZE_BITS = 28 - RULE_FP_BITS,
    RULE_BITS = RULE_KIND_BITS + RULE_FP_BITS + RULE_SIZE_BITS,
    RULE_CACHE_BITS = 14,
    RULE_CACHE_SIZE = 1 << RULE_CACHE_BITS,
    RULE_ADDRESS_BITS = 64 - RULE_BITS + RULE_CACHE_BITS,
};

/* Of the kind RULE_NONE: no rule could be found, and the frame pointer is to be followed with care. */
enum { RULE_BY_FRAME_POINTER = 1 << RULE_KIND_BITS };

/* Zeroed memory is an empty cache. */
typedef struct RuleCache {
    uint64_t entries[RULE_CACHE_SIZE];
} RuleCache;

/* `fp_depth` is how far below the CFA the caller's fp was saved, or 0 if fp is unchanged. */
static inline Rule rule_make(RuleKind kind, uint32_t size, uint32_t fp_depth)
{
    return kind | fp_depth / 8 << RULE_KIND_BITS | size << (RULE_KIND_BITS + RULE_FP_BITS);
}

static inline RuleKind rule_kind(Rule rule)
{
    return rule & ((1 << RULE_KIND_BITS) - 1);
}

static inline uint64_t rule_size(Rule rule)
{
    return rule >> (RULE_KIND_BITS + RULE_FP_BITS);
}

static inline uint64_t rule_fp_depth(Rule rule)
{
    return (uint64_t)(rule >> RULE_KIND_BITS & ((1 << RULE_FP_BITS) - 1)) * 8;
}

static inline uint64_t rule_return_slot(Rule rule, uint64_t cfa)
{
    return cfa - (uint64_t)return_depth(rule_fp_depth(rule));
}

static inline uint64_t rule_cache_entry(uint64_t address, Rule rule)
{
    return address >> RULE_CACHE_BITS << RULE_BITS | rule;
}

static inline uint64_t rule_cache_load(const RuleCache *cache, uint64_t address)
{
    return __atomic_load_n(&cache->entries[address % RULE_CACHE_SIZE], __ATOMIC_RELAXED);
}

static inline Rule rule_cache_get(const RuleCache *cache, uint64_t address)
{
    uint64_t rest = rule_cache_load(cache, address) ^ rule_cache_entry(address, 0);
    return rest >> RULE_BITS ? RULE_NONE : (Rule)rest;
}

void rule_cache_put(RuleCache *cache, uint64_t address, Rule rule);

/* Call when code is unmapped or replaced. */
void rule_cache_clear(RuleCache *cache);

/* Returns RULE_NONE if the row needs more than a compact rule holds. */
Rule rule_from_row(const CfiRow *row);
