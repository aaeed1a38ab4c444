/* Replays a walk, noting each word that it depended on. */
#include "runtime/stack_shape.h"

#define FP_IN_REGISTER 0
#define FP_NOTED UINT64_MAX

typedef struct Notes {
    StackShape *shape;
    size_t count;
    uint64_t sp;
    uint64_t floor;
    uint64_t top;
} Notes;

static bool is_in_reach(const Notes *notes, uint64_t address)
{
    return address % 8 == 0 && address >= notes->sp && address <= notes->top - 8;
}

static bool note(Notes *notes, uint64_t address)
{
    if (!is_in_reach(notes, address))
        return false;
    if (address < notes->floor)
        return true;
    if (notes->count == MAX_SHAPE_WORDS || (address - notes->floor) / 8 > UINT16_MAX)
        return false;
    notes->shape->offsets[notes->count++] = (uint16_t)((address - notes->floor) / 8);
    notes->shape->seed = notes->shape->seed * 0x9e3779b97f4a7c15ULL + address;
    return true;
}

bool stack_shape_learn(StackShape *shape, const RuleCache *rules, const Registers *registers,
                       const Backtrace *trace, uint64_t floor, uint64_t top)
{
    uint64_t sp = registers->value[REGISTER_SP];
    uint64_t fp = registers->value[REGISTER_FP];
    uint64_t fp_place = FP_IN_REGISTER;
    Notes notes = {shape, 0, sp, floor, top};
    shape->seed = 0;
    shape->reads_fp = false;
    /* A return address of 0 can end a walk too, and is not among the words. */
    if (trace->count < 2 ||
        rule_cache_get(rules, trace->addresses[trace->count - 1]) != RULE_OUTERMOST)
        return false;
    for (size_t i = 0; i + 1 < trace->count; i++) {
        Rule rule = rule_cache_get(rules, trace->addresses[i]);
        if (rule_kind(rule) == RULE_FROM_FP) {
            shape->reads_fp |= fp_place == FP_IN_REGISTER;
            if (fp_place != FP_IN_REGISTER && fp_place != FP_NOTED && !note(&notes, fp_place))
                return false;
            fp_place = FP_NOTED;
            sp = fp;
        } else if (rule_kind(rule) != RULE_FROM_SP) {
            return false;
        }
        sp += rule_size(rule);
        if (!note(&notes, rule_return_slot(rule, sp)))
            return false;
        if (!rule_fp_depth(rule))
            continue;
        fp_place = sp - rule_fp_depth(rule);
        if (!is_in_reach(&notes, fp_place))
            return false;
        fp = *(const uint64_t *)fp_place;
    }
    shape->seed = hash_pair(shape->seed, 1);
    shape->pair_count = (uint16_t)((notes.count + 1) / 2);
    return notes.count % 2 == 0 || note(&notes, sp - 8);
}
