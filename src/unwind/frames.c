/* Builds raw stacks, and calls a process's editors in turn. */
#include "unwind/frames.h"

void raw_stack_append(RawStack *stack, const uint64_t *addresses, size_t count)
{
    size_t room = stack->capacity - stack->count;
    count = count < room ? count : room;
    /* Backwards, since stack_walk_resume has the addresses where the frames go. */
    for (size_t i = count; i-- > 0;) {
        RawFrame frame = {0};
        memcpy(&frame.address, &addresses[i], sizeof frame.address);
        memcpy(&stack->frames[stack->count + i], &frame, sizeof frame);
    }
    stack->count += count;
}

void raw_stack_insert(RawStack *stack, size_t index, RawFrame frame)
{
    if (stack->count == stack->capacity)
        stack->end = STACK_TOO_DEEP;
    else
        stack->count++;
    if (index >= stack->count)
        return;
    memmove(&stack->frames[index + 1], &stack->frames[index],
            (stack->count - 1 - index) * sizeof frame);
    stack->frames[index] = frame;
}

void raw_stack_drop(RawStack *stack, bool (*test)(const void *context, uint64_t address),
                    const void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < stack->count; i++)
        if (stack->frames[i].language != LANGUAGE_NATIVE ||
            !test(context, stack->frames[i].address))
            stack->frames[kept++] = stack->frames[i];
    stack->count = kept;
}

bool stack_walk_resume(StackWalk *walk, const Registers *registers)
{
    RawStack *stack = &walk->stack;
    Backtrace rest = {(void *)(stack->frames + stack->count),
                      .capacity = stack->capacity - stack->count};
    if (!rest.capacity ||
        unwind_walk(walk->unwinder, registers, walk->memory, &rest) != WALK_COMPLETE)
        return false;
    raw_stack_append(stack, rest.addresses, rest.count);
    return true;
}

void frame_editors_add(FrameEditors *editors, const FrameEditor *editor, void *process)
{
    size_t index = editors->count;
    if (index == MAX_FRAME_EDITORS)
        return;
    editors->editors[index] = editor;
    editors->processes[index] = process;
    editors->wants_depths |= editor->wants_depths;
    __atomic_store_n(&editors->count, index + 1, __ATOMIC_RELEASE);
}

bool frame_editors_describe(const FrameEditors *editors, const CodeQuestion *question,
                            bool is_in_image, CodeInfo *info, ClaimedFrame *claimed)
{
    size_t count = __atomic_load_n(&editors->count, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < count; i++) {
        const FrameEditor *editor = editors->editors[i];
        void *process = editors->processes[i];
        info->kind = CODE_OPAQUE;
        if (!(editor->describe && editor->describe(process, question, info)) &&
            !(editor->claims && editor->claims(process, question->address, is_in_image)))
            continue;
        if (info->kind == CODE_OPAQUE)
            *claimed = (ClaimedFrame){question->address, *question->registers};
        return true;
    }
    return false;
}

/* A return address that was still in a register has no slot. */
static void set_depths(StackWalk *walk, const uint64_t *slots)
{
    uint64_t depth = walk->registers->value[REGISTER_SP];
    for (size_t i = 0; i < walk->stack.count; i++) {
        depth = i && slots[i] ? slots[i] : depth;
        walk->stack.frames[i].detail = (uint32_t)depth;
    }
}

static void clear_depths(RawStack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (stack->frames[i].language == LANGUAGE_NATIVE)
            stack->frames[i].detail = 0;
}

bool frame_editors_edit(const FrameEditors *editors, const Backtrace *native, StackWalk *walk)
{
    walk->stack.count = 0;
    raw_stack_append(&walk->stack, native->addresses, native->count);
    if (!native->count || walk->claimed.address != native->addresses[native->count - 1])
        walk->claimed.address = 0;
    if (native->slots)
        set_depths(walk, native->slots);
    bool varies = false;
    size_t count = __atomic_load_n(&editors->count, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < count; i++)
        if (editors->editors[i]->edit)
            varies |= editors->editors[i]->edit(editors->processes[i], walk);
    if (native->slots)
        clear_depths(&walk->stack);
    return varies;
}
