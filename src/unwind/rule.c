/* Compiles rows of CFI into compact rules, and stores them. */
#include "unwind/rule.h"

void rule_cache_put(RuleCache *cache, uint64_t address, Rule rule)
{
    if (address >> RULE_ADDRESS_BITS == 0)
        __atomic_store_n(&cache->entries[address % RULE_CACHE_SIZE],
                         rule_cache_entry(address, rule), __ATOMIC_RELAXED);
}

void rule_cache_clear(RuleCache *cache)
{
    /* Reading first leaves the pages that were never used unallocated. */
    for (size_t i = 0; i < RULE_CACHE_SIZE; i++)
        if (rule_cache_load(cache, i))
            __atomic_store_n(&cache->entries[i], 0, __ATOMIC_RELAXED);
}

Rule rule_from_row(const CfiRow *row)
{
    CfiPlace return_address = row->places[REGISTER_RETURN];
    if (return_address.kind == PLACE_UNDEFINED)
        return RULE_OUTERMOST;
    bool from_sp = row->cfa_register == REGISTER_SP;
    if (row->cfa_expression || (!from_sp && row->cfa_register != REGISTER_FP) ||
        row->cfa_offset < 8 || row->cfa_offset >> RULE_SIZE_BITS ||
        return_address.kind != PLACE_AT_OFFSET || row->places[REGISTER_SP].kind != PLACE_UNCHANGED)
        return RULE_NONE;

    CfiPlace fp = row->places[REGISTER_FP];
    int64_t fp_depth = fp.kind == PLACE_AT_OFFSET ? -(int64_t)fp.operand : 0;
    /* In an epilogue, CFI still names the slot of a register that has been popped. */
    if (fp.kind == PLACE_UNCHANGED || (from_sp && fp_depth > row->cfa_offset))
        fp_depth = 0;
    else if (fp_depth <= 0 || fp_depth % 8 || fp_depth / 8 >> RULE_FP_BITS)
        return RULE_NONE;
    if (return_address.operand > -8 || return_address.operand != -return_depth((uint64_t)fp_depth))
        return RULE_NONE;
    return rule_make(from_sp ? RULE_FROM_SP : RULE_FROM_FP, (uint32_t)row->cfa_offset,
                     (uint32_t)fp_depth);
}
