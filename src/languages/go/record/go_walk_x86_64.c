/* The layouts are those of Go's runtime/asm_amd64.s. A goroutine's record begins with the bounds of its
 * stack, and rbp survives each switch that returns. */
#include "languages/go/record/go_walk.h"

enum { WORD = 8, STACK_TOP_OFFSET = WORD, PROLOGUE_END = 16, EPILOGUE_STEP = 5 };
enum { BELOW_BYTES = 1 << 10, WINDOW_BYTES = 6 << 10, MAX_LINKS = 1024 };

/* Where asmcgocall keeps how deep the goroutine's stack was, in newer releases and in older ones. The
 * goroutine is in the next word. */
static const uint64_t depth_offsets[] = {0, 40};

typedef enum Crossing { CROSSING_FAILED, CROSSING_NEEDS_MEMORY, CROSSING_DONE } Crossing;

/* Takes the return address from `slot`, and the caller's fp from below it if `has_saved_fp`. */
static Crossing return_through(const CodeQuestion *question, uint64_t slot, bool has_saved_fp,
                               CodeInfo *info)
{
    CallerFrame *caller = &info->caller;
    *caller = (CallerFrame){.sp = slot + WORD, .slot = slot};
    registers_get(question->registers, REGISTER_FP, &caller->fp);
    info->kind = CODE_HAS_CALLER;
    return stack_memory_read(question->memory, slot, &caller->pc) &&
                   (!has_saved_fp || stack_memory_read(question->memory, slot - WORD, &caller->fp))
               ? CROSSING_DONE
               : CROSSING_NEEDS_MEMORY;
}

/* Returns where sp was before asmcgocall switched stacks, or 0. */
static uint64_t sp_before_c(const StackMemory *memory, uint64_t goroutine, uint64_t depth)
{
    uint64_t top;
    /* With no goroutine it did not switch, and keeps sp itself. */
    if (!goroutine)
        return depth;
    return stack_memory_read(memory, goroutine + STACK_TOP_OFFSET, &top) ? top - depth : 0;
}

static bool read_way_back(const StackMemory *memory, uint64_t at, uint64_t *goroutine,
                          uint64_t *depth)
{
    return stack_memory_read(memory, at, depth) &&
           stack_memory_read(memory, at + WORD, goroutine) && *depth &&
           (*depth | *goroutine) % WORD == 0 && (!*goroutine || *depth <= UINT32_MAX);
}

static Crossing cross_from_c(const GoCode *code, const GoFunction *function, uint64_t frame_bytes,
                             const CodeQuestion *question, CodeInfo *info)
{
    for (size_t i = 0; i < G_N_ELEMENTS(depth_offsets); i++) {
        uint64_t goroutine;
        uint64_t depth;
        if (!read_way_back(question->memory,
                           question->registers->value[REGISTER_SP] + depth_offsets[i], &goroutine,
                           &depth))
            continue;
        uint64_t sp = sp_before_c(question->memory, goroutine, depth);
        if (sp && return_through(question, sp + frame_bytes, frame_bytes, info) == CROSSING_DONE &&
            go_code_callee(code, info->caller.pc) == function->start) {
            info->switch_mark = depth;
            return CROSSING_DONE;
        }
        info->switch_mark = goroutine ? depth : info->switch_mark;
    }
    return CROSSING_FAILED;
}

static Crossing cross_by_frame_pointer(const GoCode *code, const GoFunction *function,
                                       uint64_t frame_bytes, const CodeQuestion *question,
                                       CodeInfo *info)
{
    uint64_t fp;
    GoFunction caller;
    if (!registers_get(question->registers, REGISTER_FP, &fp) || !fp)
        return CROSSING_FAILED;
    if (frame_bytes) {
        Crossing crossing = return_through(question, fp + WORD, true, info);
        return crossing == CROSSING_DONE && !go_code_find(code, info->caller.pc, &caller)
                   ? CROSSING_FAILED
                   : crossing;
    }
    /* Before Go 1.21 it has no frame, so fp is its caller's. That one's frame ends at a return address. */
    for (uint64_t size = WORD; size <= BELOW_BYTES; size += WORD) {
        if (return_through(question, fp - size, false, info) != CROSSING_DONE)
            return CROSSING_NEEDS_MEMORY;
        uint64_t pc = info->caller.pc;
        if (go_code_find(code, pc, &caller) &&
            (uint64_t)go_code_frame_bytes(code, &caller, pc - 1) == size &&
            go_code_callee(code, pc) == function->start)
            return CROSSING_DONE;
    }
    return CROSSING_FAILED;
}

static void describe_switch(const GoCode *code, const GoFunction *function, GoRole role,
                            uint64_t frame_bytes, const CodeQuestion *question, CodeInfo *info)
{
    info->switch_mark = 0;
    if (role == GO_CALLS_C && !question->is_interrupted &&
        cross_from_c(code, function, frame_bytes, question, info) == CROSSING_DONE)
        return;
    Crossing crossing = cross_by_frame_pointer(code, function, frame_bytes, question, info);
    if (crossing == CROSSING_DONE)
        return;
    /* The chain goes on through C, which may keep no frame pointers. */
    bool has_chain =
        role != GO_CALLED_FROM_C && frame_chain_from(question->memory, question->registers).count;
    info->kind = !has_chain && (crossing == CROSSING_NEEDS_MEMORY || info->switch_mark)
                     ? CODE_NEEDS_MEMORY
                     : CODE_OPAQUE;
}

/* Whether sp is still, or again, where the table says. */
static bool is_at_edge(const GoCode *code, const GoFunction *function, const CodeQuestion *question,
                       int32_t frame_bytes)
{
    return question->is_interrupted &&
           (question->address - function->start < PROLOGUE_END ||
            (frame_bytes &&
             go_code_frame_bytes(code, function, question->address + EPILOGUE_STEP) <= 0));
}

bool go_describe_frame(const GoCode *code, const CodeQuestion *question, CodeInfo *info)
{
    GoFunction function;
    if (!go_code_find(code, question->address, &function))
        return false;
    int32_t frame_bytes = go_code_frame_bytes(code, &function, question->address);
    GoRole role = go_function_role(code, &function);
    if (role == GO_OUTERMOST) {
        *info = (CodeInfo){CODE_HAS_RULE, .rule = RULE_OUTERMOST};
    } else if (frame_bytes < 0 || frame_bytes >> (RULE_SIZE_BITS - 1)) {
        info->kind = CODE_OPAQUE;
    } else if (role == GO_INJECTED) {
        uint64_t slot = question->registers->value[REGISTER_SP] + (uint64_t)frame_bytes;
        if (return_through(question, slot, frame_bytes, info) != CROSSING_DONE)
            info->kind = CODE_NEEDS_MEMORY;
        info->caller.is_interrupted = true;
    } else if (role == GO_ORDINARY || is_at_edge(code, &function, question, frame_bytes)) {
        *info =
            (CodeInfo){CODE_HAS_RULE, .rule = rule_make(RULE_FROM_SP, (uint32_t)frame_bytes + WORD,
                                                        frame_bytes ? 2 * WORD : 0)};
    } else {
        describe_switch(code, &function, role, (uint64_t)frame_bytes, question, info);
    }
    return true;
}

static bool can_read(const StackMemory *copy, uint64_t address)
{
    return stack_memory_read(copy, address, &(uint64_t){0});
}

static void copy_goroutines(const uint64_t calls_c[2], StackMemory searched,
                            const StackMemory *copy, StackWindows *windows)
{
    uint64_t word;
    for (uint64_t at = searched.start; stack_memory_holds(&searched, at); at += WORD) {
        if (!stack_memory_read(&searched, at, &word) || word < calls_c[0] || word >= calls_c[1])
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(depth_offsets); i++) {
            uint64_t goroutine;
            uint64_t depth;
            if (!read_way_back(copy, at + WORD + depth_offsets[i], &goroutine, &depth) ||
                !goroutine)
                continue;
            if (!can_read(copy, goroutine + STACK_TOP_OFFSET))
                stack_windows_add(windows, goroutine + STACK_TOP_OFFSET, WORD);
            uint64_t sp = sp_before_c(copy, goroutine, depth);
            if (sp && !can_read(copy, sp))
                stack_windows_add(windows, sp, MIN(depth, WINDOW_BYTES));
        }
    }
}

static void find_windows(const uint64_t calls_c[3], const Registers *registers,
                         const StackMemory *copy, StackWindows *windows)
{
    copy_goroutines(calls_c, *copy, copy, windows);
    uint64_t fp = registers->value[REGISTER_FP];
    for (size_t links = 0; fp && fp % WORD == 0 && links < MAX_LINKS; links++) {
        if (stack_memory_read(copy, fp, &fp))
            continue;
        if (!stack_windows_add(windows, fp - BELOW_BYTES, WINDOW_BYTES) || !can_read(copy, fp))
            return;
        copy_goroutines(calls_c, windows->all[windows->count - 1], copy, windows);
    }
}

WindowFinder go_window_finder(const GoCode *code)
{
    GoFunction calls_c;
    if (!go_code_find_named(code, "runtime.asmcgocall", &calls_c))
        return (WindowFinder){0};
    return (WindowFinder){find_windows, {calls_c.start, calls_c.end}};
}
