/* From 3.11 on, the interpreter keeps a struct on the native stack for each call of its loop, and that address
 * places the frames. Before, each frame has a call of its own, so they are counted off. */
#include "languages/python/merge.h"

static bool is_in(const RawFrame *frame, PythonRange range)
{
    return frame->language == LANGUAGE_NATIVE && code_range_has(range, frame->address);
}

/* Depths are the low halves of addresses. */
static bool is_above(uint32_t depth, uint32_t other)
{
    return (int32_t)(depth - other) > 0;
}

static size_t first_in(const RawStack *stack, PythonRange range)
{
    size_t i = 0;
    while (i < stack->count && !is_in(&stack->frames[i], range))
        i++;
    return i;
}

bool stack_passes_through(const RawStack *stack, PythonRange range)
{
    return first_in(stack, range) < stack->count;
}

PythonChain python_chain_in(RawStack *stack)
{
    if (stack->count > stack->capacity / 4 * 3) {
        stack->count = stack->capacity / 4 * 3;
        stack->end = STACK_TOO_DEEP;
    }
    size_t room = (stack->capacity - stack->count) / 2;
    room -= room > 0; /* for a gap */
    return (PythonChain){stack->frames + stack->capacity - room, room};
}

static uint32_t frame_bytes(const RawStack *stack, size_t index)
{
    return index + 1 < stack->count ? stack->frames[index + 1].detail - stack->frames[index].detail
                                    : 0;
}

/* The compiler moves the loop's rare paths out of its symbol. Only the size of the frame tells those. */
static bool is_loop(const Interpreter *interpreter, const RawStack *stack, size_t index,
                    uint32_t loop_bytes)
{
    return is_in(&stack->frames[index], interpreter->loop) ||
           (loop_bytes && is_in(&stack->frames[index], interpreter->image) &&
            frame_bytes(stack, index) == loop_bytes);
}

static size_t count_loops(const Interpreter *interpreter, const RawStack *stack,
                          uint32_t loop_bytes)
{
    size_t count = 0;
    for (size_t i = 0; i < stack->count; i++)
        count += is_loop(interpreter, stack, i, loop_bytes);
    return count;
}

/* The innermost call may not have its frame yet, or any more, so whole stacks are paired from the root. */
static void pair_with_loops(const Interpreter *interpreter, PythonChain *chain,
                            const RawStack *stack)
{
    uint32_t loop_bytes = 0;
    if (count_loops(interpreter, stack, 0) < chain->count)
        for (size_t i = 1; i < stack->count; i++)
            loop_bytes =
                is_in(&stack->frames[i], interpreter->loop) ? frame_bytes(stack, i) : loop_bytes;
    size_t loops = count_loops(interpreter, stack, loop_bytes);
    bool is_whole = stack->end == STACK_WHOLE && chain->end == STACK_WHOLE;
    size_t spare_loops = is_whole && loops > chain->count ? loops - chain->count : 0;
    size_t at = 0;
    for (; is_whole && at + loops < chain->count; at++)
        chain->frames[at].detail = stack->frames[first_in(stack, interpreter->image)].detail;
    for (size_t i = 0; i < stack->count && at < chain->count; i++) {
        if (!is_loop(interpreter, stack, i, loop_bytes))
            continue;
        if (spare_loops)
            spare_loops--;
        else
            chain->frames[at++].detail = stack->frames[i].detail;
    }
    for (; at < chain->count; at++)
        chain->frames[at].detail = stack->frames[stack->count - 1].detail + 1;
}

static bool belongs(const Interpreter *interpreter, const PythonChain *chain, bool is_certain,
                    const RawStack *stack)
{
    bool is_whole = stack->end == STACK_WHOLE;
    if (!stack_passes_through(stack, interpreter->image))
        return is_certain && !is_whole;
    if (is_certain)
        return true;
    if (interpreter->minor < 11)
        return stack_passes_through(stack, interpreter->loop);
    uint32_t depth = chain->frames[0].detail;
    return !is_above(stack->frames[0].detail, depth) &&
           (!is_whole || is_above(stack->frames[stack->count - 1].detail, depth));
}

/* Keeps the native frames up to the one that runs the chain's outermost. */
static void cut_to_chain(const Interpreter *interpreter, const PythonChain *chain, RawStack *stack)
{
    size_t count = first_in(stack, interpreter->image) + 1;
    while (chain->count && count < stack->count &&
           !is_above(stack->frames[count].detail, chain->frames[chain->count - 1].detail))
        count++;
    stack->count = count < stack->count ? count : stack->count;
    stack->end = chain->end;
}

/* It fills the stack from the root, so that no native frame is overwritten before it has moved. */
static void interleave(const PythonChain *chain, bool has_gap, RawStack *stack)
{
    RawFrame *frames = stack->frames;
    size_t native = stack->count;
    size_t out = stack->count += chain->count + has_gap;
    bool is_outside = has_gap;
    bool has_depth = false;
    uint32_t depth = 0;
    for (size_t i = chain->count; i-- > 0;) {
        RawFrame frame = chain->frames[i];
        bool is_beyond = is_outside && is_above(frame.detail, frames[native - 1].detail);
        if (is_outside && !is_beyond)
            frames[--out] = (RawFrame){.kind = PYTHON_GAP, LANGUAGE_PYTHON};
        is_outside = is_beyond;
        /* The frames of other languages have no depth. */
        while (!is_beyond && native && (!has_depth || is_above(depth, frame.detail))) {
            frames[--out] = frames[--native];
            has_depth = frames[out].language == LANGUAGE_NATIVE;
            depth = frames[out].detail;
        }
        frame.detail = 0;
        frames[--out] = frame;
    }
    if (is_outside)
        frames[--out] = (RawFrame){.kind = PYTHON_GAP, LANGUAGE_PYTHON};
}

bool python_merge(const Interpreter *interpreter, PythonChain *chain, bool is_certain,
                  RawStack *stack)
{
    if (!chain->count) {
        bool is_hidden =
            chain->end != STACK_WHOLE && stack_passes_through(stack, interpreter->loop);
        if (is_hidden)
            cut_to_chain(interpreter, chain, stack);
        return is_hidden;
    }
    if (!belongs(interpreter, chain, is_certain, stack))
        return false;
    if (interpreter->minor < 11)
        pair_with_loops(interpreter, chain, stack);
    if (chain->end != STACK_WHOLE)
        cut_to_chain(interpreter, chain, stack);
    /* Python's frames lead to the root, though the native ones do not. */
    bool has_gap =
        stack->end != STACK_WHOLE && chain->end == STACK_WHOLE &&
        is_above(chain->frames[chain->count - 1].detail, stack->frames[stack->count - 1].detail);
    stack->end = has_gap ? STACK_WHOLE : stack->end;
    interleave(chain, has_gap, stack);
    return true;
}
