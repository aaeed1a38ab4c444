/* The walk: a tight loop over cached rules, which leaves every other frame to step.c. */
#include "unwind/walk.h"

#include "unwind/step.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* All that the tight loop keeps, so that it stays in registers. */
typedef struct Position {
    uint64_t address;
    uint64_t sp;
    uint64_t fp;
} Position;

typedef struct Window {
    uint64_t last_word;
    uintptr_t shift; /* added to a stack address, gives where it can be read */
} Window;

ALWAYS_INLINE uint64_t load(Window window, uint64_t address)
{
    uint64_t word;
    memcpy(&word, (const void *)(address + window.shift), sizeof word);
    return word;
}

/* Returns false, and changes nothing, unless the whole frame is in the window and has a caller.
 * sp starts inside the window and only rises, so that one end needs checking. */
ALWAYS_INLINE bool advance(Position *position, Rule rule, Window window)
{
    uint64_t cfa = rule_size(rule);
    uint64_t fp_depth = rule_fp_depth(rule);
    if (__builtin_expect(rule_kind(rule) == RULE_FROM_SP, 1))
        cfa += position->sp;
    else if (rule_kind(rule) == RULE_FROM_FP && fp_depth <= cfa && position->fp >= position->sp &&
             position->fp <= window.last_word)
        cfa += position->fp;
    else
        return false;
    if (__builtin_expect(cfa - 8 > window.last_word, 0))
        return false;
    uint64_t return_address = plain_return_address(load(window, rule_return_slot(rule, cfa)));
    if (__builtin_expect(!return_address, 0))
        return false;
    if (fp_depth)
        position->fp = load(window, cfa - fp_depth);
    position->sp = cfa;
    position->address = return_address - 1;
    return true;
}

static __attribute__((noinline)) Rule follow_with_slots(const RuleCache *cache, Window window,
                                                        Backtrace *trace, Position *position)
{
    for (;;) {
        Rule rule = rule_cache_get(cache, position->address);
        if (trace->count == trace->capacity || !advance(position, rule, window))
            return rule;
        trace->slots[trace->count] = rule_return_slot(rule, position->sp);
        trace->addresses[trace->count++] = position->address;
    }
}

/* Follows cached rules from the last frame of the trace. Returns the rule at which it stopped.
 *
 * Looking a rule up makes each frame wait for two loads in a row. So the first loop assumes that
 * the frame at each depth has the rule that it had last time, and only checks that: the processor
 * then runs through the frames without waiting. */
ALWAYS_INLINE Rule follow_cached(const RuleCache *cache, const StackMemory *memory,
                                 Backtrace *trace, Position *position)
{
    if (!stack_memory_holds(memory, position->sp))
        return RULE_NONE;
    Window window = {memory->start + memory->size - 8, (uintptr_t)memory->bytes - memory->start};
    if (__builtin_expect(trace->slots != NULL, 0)) {
        Position moved = *position;
        Rule last = follow_with_slots(cache, window, trace, &moved);
        *position = moved;
        return last;
    }
    uint64_t *addresses = trace->addresses;
    size_t capacity = trace->capacity;
    size_t hinted = capacity < TRACE_HINT_COUNT ? capacity : TRACE_HINT_COUNT;
    size_t count = trace->count;
    Rule rule = RULE_NONE;

    while (count < hinted) {
        rule = trace->hints[count];
        if (rule_cache_load(cache, position->address) != rule_cache_entry(position->address, rule))
            break;
        if (!advance(position, rule, window)) {
            trace->count = count;
            return rule;
        }
        addresses[count++] = position->address;
    }
    for (;;) {
        rule = rule_cache_get(cache, position->address);
        if (count < TRACE_HINT_COUNT)
            trace->hints[count] = rule;
        if (count == capacity || !advance(position, rule, window))
            break;
        addresses[count++] = position->address;
    }
    trace->count = count;
    return rule;
}

static Position position_of(const Registers *registers, uint64_t address)
{
    bool has_fp = registers->known & REGISTER_BIT(REGISTER_FP);
    return (Position){address, registers->value[REGISTER_SP],
                      has_fp ? registers->value[REGISTER_FP] : 0};
}

static void move_to(Walk *walk, Position position)
{
    Registers *registers = &walk->registers;
    registers->value[REGISTER_PC] = position.address + 1;
    registers->value[REGISTER_SP] = position.sp;
    registers->value[REGISTER_FP] = position.fp;
    registers->known = REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_SP) |
                       (position.fp ? REGISTER_BIT(REGISTER_FP) : 0);
    walk->is_interrupted = false;
}

static Step step_and_follow(Walk *walk)
{
    Backtrace *trace = walk->trace;
    Step step = walk_step(walk);
    if (step != STEP_OK || walk->tracks_all_registers || walk->has_low_sp)
        return step;
    size_t count = trace->count;
    Position position = position_of(&walk->registers, trace->addresses[count - 1]);
    follow_cached(walk->unwinder->cache, walk->memory, trace, &position);
    if (trace->count > count)
        move_to(walk, position);
    return STEP_OK;
}

static __attribute__((noinline)) WalkEnd finish(const Unwinder *unwinder,
                                                const Registers *registers,
                                                const StackMemory *memory, Backtrace *trace,
                                                Position position)
{
    const Walk start = {unwinder, memory, trace, *registers, .is_interrupted = true};
    Walk walk = start;
    trace->switch_mark = 0;
    if (trace->count > 1)
        move_to(&walk, position);
    for (;;) {
        Step step = step_and_follow(&walk);
        if (step == STEP_OK)
            continue;
        if (step != STEP_NEEDS_REGISTER)
            return (WalkEnd)step;
        if (walk.tracks_all_registers)
            return WALK_BROKEN;
        /* The frame is found through a register that compact rules dropped on the way. */
        walk = start;
        walk.tracks_all_registers = true;
        trace->count = 1;
    }
}

WalkEnd unwind_walk(const Unwinder *unwinder, const Registers *registers, const StackMemory *memory,
                    Backtrace *trace)
{
    Position position = position_of(registers, registers->value[REGISTER_PC]);
    trace->addresses[0] = position.address;
    trace->count = 1;
    trace->crosses_signal = false;
    if (trace->slots)
        trace->slots[0] = 0;
    if (follow_cached(unwinder->cache, memory, trace, &position) == RULE_OUTERMOST)
        return WALK_COMPLETE;
    return finish(unwinder, registers, memory, trace, position);
}
