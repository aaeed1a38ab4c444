/* Walks on into a live stack, and judges whether what it finds there belongs to the sample. */
#include "stacks/long_stack.h"

#include "base/clock.h"
#include "stacks/live_memory.h"

#include <glib.h>

enum {
    REMEMBERED_STACKS = 12,
    MAX_CHECKED_FRAMES = 8,
    /* The callers above the same frames can change between the sample and the read. Each time
     * that they are seen to differ, this many samples must agree before any is believed. */
    DOUBT_PER_CHANGE = 2,
    MAX_DOUBT = 32,
};

#define MAX_TAIL_AGE_NS NS_PER_SECOND

typedef struct WholeStack {
    uint64_t *addresses;
    uint64_t *slots;
    size_t count;
    uint64_t leaf_sp;
    uint64_t leaf_start;
    uint64_t switch_mark;
    uint64_t time;
} WholeStack;

struct LongStacks {
    WholeStack remembered[REMEMBERED_STACKS];
    unsigned doubt;
};

LongStacks *long_stacks_new(void)
{
    return g_new0(LongStacks, 1);
}

void long_stacks_free(LongStacks *stacks)
{
    for (size_t i = 0; i < REMEMBERED_STACKS; i++) {
        g_free(stacks->remembered[i].addresses);
        g_free(stacks->remembered[i].slots);
    }
    g_free(stacks);
}

/* The inner frames of a running thread change all the time, so only the outer ones are compared.
 * The leaf has no return address on the stack. The frame that switches stacks is always the same, and
 * so tells nothing alone. */
static size_t checked_frames(const CutSample *sample, size_t copied)
{
    return MIN(copied - 1,
               CLAMP((copied - 1) / 4, sample->switch_mark ? 2 : 1, MAX_CHECKED_FRAMES));
}

static bool is_still_live(LiveMemory *live, const CutSample *sample, const Backtrace *trace,
                          size_t copied)
{
    for (size_t i = copied - checked_frames(sample, copied); i < copied; i++) {
        uint64_t then;
        uint64_t now;
        if (stack_memory_read(sample->copy, trace->slots[i], &then) &&
            (!live_memory_read(live, trace->slots[i], &now) || now != then))
            return false;
    }
    return true;
}

/* Returns the index in `whole` of the first frame above the copied ones, or 0 if it lacks those. */
static size_t find_join(const WholeStack *whole, const CutSample *sample, const Backtrace *trace,
                        size_t copied)
{
    if (!whole->count || whole->switch_mark != sample->switch_mark ||
        sample->time > whole->time + MAX_TAIL_AGE_NS)
        return 0;
    size_t checked = checked_frames(sample, copied);
    if (!checked)
        return sample->leaf_start && whole->leaf_start == sample->leaf_start &&
               whole->leaf_sp == sample->registers->value[REGISTER_SP];
    size_t first = copied - checked;
    size_t bytes = checked * sizeof(uint64_t);
    for (size_t at = 1; at + checked < whole->count; at++)
        if (whole->slots[at] == trace->slots[first] &&
            memcmp(whole->slots + at, trace->slots + first, bytes) == 0 &&
            memcmp(whole->addresses + at, trace->addresses + first, bytes) == 0)
            return at + checked;
    return 0;
}

static void remember(WholeStack *whole, const CutSample *sample, const Backtrace *trace)
{
    size_t bytes = trace->count * sizeof(uint64_t);
    *whole = (WholeStack){
        .addresses = memcpy(g_realloc(whole->addresses, bytes), trace->addresses, bytes),
        .slots = memcpy(g_realloc(whole->slots, bytes), trace->slots, bytes),
        .count = trace->count,
        .leaf_sp = sample->registers->value[REGISTER_SP],
        .leaf_start = sample->leaf_start,
        .switch_mark = sample->switch_mark,
        .time = sample->time,
    };
}

static bool judge(LongStacks *stacks, const CutSample *sample, Backtrace *trace, size_t copied,
                  bool has_live_tail)
{
    WholeStack *oldest = &stacks->remembered[0];
    WholeStack *earlier = NULL;
    size_t join = 0;
    for (WholeStack *whole = oldest; whole < stacks->remembered + REMEMBERED_STACKS; whole++) {
        size_t found = find_join(whole, sample, trace, copied);
        if (found && (!earlier || whole->time > earlier->time)) {
            earlier = whole;
            join = found;
        }
        oldest = whole->time < oldest->time ? whole : oldest;
    }
    size_t tail = earlier ? earlier->count - join : 0;
    if (!has_live_tail) {
        if (!earlier || stacks->doubt || copied + tail > trace->capacity)
            return false;
        memcpy(trace->addresses + copied, earlier->addresses + join, tail * sizeof(uint64_t));
        memcpy(trace->slots + copied, earlier->slots + join, tail * sizeof(uint64_t));
        trace->count = copied + tail;
        return true;
    }
    bool differs = earlier && (tail != trace->count - copied ||
                               memcmp(earlier->addresses + join, trace->addresses + copied,
                                      tail * sizeof(uint64_t)) != 0);
    if (differs)
        stacks->doubt = MIN(stacks->doubt + DOUBT_PER_CHANGE, MAX_DOUBT);
    else if (stacks->doubt)
        stacks->doubt--;
    remember(earlier ? earlier : oldest, sample, trace);
    return !stacks->doubt;
}

bool long_stacks_complete(LongStacks *stacks, const Unwinder *unwinder, const CutSample *sample,
                          Backtrace *trace, uint64_t *slots, int *read_error)
{
    LiveMemory live;
    live_memory_begin(&live, sample->task, sample->registers->value[REGISTER_SP]);
    StackMemory memory = *sample->copy;
    memory.read_outside = live_memory_read;
    memory.context = &live;

    /* The kernel's copy stops at a page that was never touched, as in a large buffer. Reading it maps
     * the zero page there, so that later copies go on. */
    live_memory_read(&live, memory.start + memory.size, &(uint64_t){0});

    size_t copied = trace->count;
    trace->slots = slots;
    WalkEnd end = unwind_walk(unwinder, sample->registers, &memory, trace);
    *read_error = live.error;
    bool is_whole = trace->count >= copied &&
                    judge(stacks, sample, trace, copied,
                          end == WALK_COMPLETE && is_still_live(&live, sample, trace, copied));
    trace->slots = NULL;
    if (!is_whole)
        trace->count = MIN(trace->count, copied);
    return is_whole;
}
