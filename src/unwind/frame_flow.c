/* Tries one path after another, depth first, and keeps sp and fp as offsets from their first values. */
#include "unwind/frame_flow.h"

#include "unwind/stack_effect.h"

enum { WORD = 8, WINDOW_BYTES = 128, MAX_PENDING = 48, VISITED_BITS = 8192, TRAMPOLINE_STEPS = 6 };

typedef enum Origin { FROM_NOWHERE, FROM_SP, FROM_FP } Origin;

typedef struct Offset {
    Origin origin;
    int32_t bytes;
} Offset;

typedef struct CodePath {
    uint64_t address;
    Offset sp;
    Offset fp;
    Offset saved_fp;      /* where the path has put fp */
    Offset found_fp;      /* where it has taken fp from, without putting it there */
    int32_t highest_call; /* sp at a call, or INT32_MIN */
} CodePath;

typedef struct CodeFlow {
    const CodeReader *reader;
    uint64_t goal; /* an address; or 0, for a return */
    size_t steps_left;
    uint64_t window_start;
    size_t window_size;
    uint8_t window[WINDOW_BYTES];
    size_t pending_count;
    CodePath pending[MAX_PENDING]; /* a ring, which drops the oldest */
    size_t pending_end;
    uint64_t visited[VISITED_BITS / 64];
} CodeFlow;

static StackEffect effect_at(CodeFlow *flow, uint64_t address)
{
    const CodeReader *reader = flow->reader;
    if (address < flow->window_start ||
        address + LONGEST_INSTRUCTION_BYTES > flow->window_start + flow->window_size) {
        flow->window_start = address;
        flow->window_size = WINDOW_BYTES;
        while (flow->window_size &&
               !reader->read(reader->context, address, flow->window, flow->window_size))
            flow->window_size /= 2;
        memset(flow->window + flow->window_size, 0, WINDOW_BYTES - flow->window_size);
    }
    StackEffect effect = stack_effect_of(flow->window + (address - flow->window_start));
    return address + effect.length <= flow->window_start + flow->window_size
               ? effect
               : (StackEffect){EFFECT_STOP};
}

/* Whether another path has started there, or is waiting to. */
static bool is_visited(const CodeFlow *flow, uint64_t address)
{
    return flow->visited[address % VISITED_BITS / 64] >> address % 64 & 1;
}

static void flip_visited(CodeFlow *flow, uint64_t address)
{
    flow->visited[address % VISITED_BITS / 64] ^= 1ULL << address % 64;
}

static void put_off(CodeFlow *flow, CodePath path, uint64_t address)
{
    if (is_visited(flow, address))
        return;
    CodePath *place = &flow->pending[flow->pending_end++ % MAX_PENDING];
    if (flow->pending_count == MAX_PENDING)
        flip_visited(flow, place->address);
    else
        flow->pending_count++;
    flip_visited(flow, path.address = address);
    *place = path;
}

static Offset moved(Offset offset, int64_t bytes)
{
    bytes += offset.bytes;
    return bytes == (int32_t)bytes ? (Offset){offset.origin, (int32_t)bytes}
                                   : (Offset){FROM_NOWHERE};
}

static void save_fp(CodePath *path, Offset place)
{
    if (!path->saved_fp.origin && path->fp.origin == FROM_FP)
        path->saved_fp = place;
}

static void load_fp(CodePath *path, Offset place)
{
    bool is_own = place.origin && place.origin == path->saved_fp.origin &&
                  place.bytes == path->saved_fp.bytes;
    path->fp = (Offset){is_own ? FROM_FP : FROM_NOWHERE};
    if (is_own)
        path->saved_fp = (Offset){FROM_NOWHERE};
    else
        path->found_fp = place;
}

static void apply(CodePath *path, StackEffect effect)
{
    switch (effect.kind) {
    case EFFECT_MOVE_SP:
        path->sp = moved(path->sp, effect.operand);
        break;
    case EFFECT_LOSE_SP:
        path->sp.origin = FROM_NOWHERE;
        break;
    case EFFECT_PUSH_FP:
        path->sp = moved(path->sp, -WORD);
        save_fp(path, path->sp);
        break;
    case EFFECT_SAVE_FP:
        save_fp(path, moved(path->sp, effect.operand));
        break;
    case EFFECT_LOAD_FP:
        load_fp(path, moved(path->sp, effect.operand));
        break;
    case EFFECT_LEAVE:
    case EFFECT_POP_FP:
        path->sp = effect.kind == EFFECT_LEAVE ? path->fp : path->sp;
        load_fp(path, path->sp);
        path->sp = moved(path->sp, WORD);
        break;
    case EFFECT_FP_FROM_SP:
        path->fp = moved(path->sp, effect.operand);
        break;
    case EFFECT_SP_FROM_FP:
        path->sp = moved(path->fp, effect.operand);
        break;
    case EFFECT_CALL:
        if (path->sp.origin == FROM_SP && path->sp.bytes > path->highest_call)
            path->highest_call = path->sp.bytes;
        break;
    default:
        break;
    }
}

/* Follows a path up to its next jump. Returns whether it has reached the goal. */
static bool follow(CodeFlow *flow, CodePath *path)
{
    while (path->address != flow->goal) {
        StackEffect effect =
            flow->steps_left ? effect_at(flow, path->address) : (StackEffect){EFFECT_STOP};
        if (effect.kind == EFFECT_STOP || effect.kind == EFFECT_RETURN)
            return effect.kind == EFFECT_RETURN && !flow->goal;
        flow->steps_left--;
        apply(path, effect);
        path->address += effect.length;
        uint64_t target = path->address + (uint64_t)effect.operand;
        if (effect.kind == EFFECT_JUMP || effect.kind == EFFECT_BRANCH)
            put_off(flow, *path, target);
        if (effect.kind == EFFECT_BRANCH)
            put_off(flow, *path, path->address);
        if (effect.kind == EFFECT_JUMP || effect.kind == EFFECT_BRANCH)
            return false;
    }
    return true;
}

static Rule rule_of(Origin origin, int64_t size, int64_t fp_depth)
{
    bool fits = origin && size >= WORD && size % WORD == 0 && !(size >> RULE_SIZE_BITS) &&
                fp_depth >= 0 && fp_depth <= size && fp_depth % WORD == 0 &&
                !(fp_depth / WORD >> RULE_FP_BITS);
    return fits ? rule_make(origin == FROM_SP ? RULE_FROM_SP : RULE_FROM_FP, (uint32_t)size,
                            (uint32_t)fp_depth)
                : RULE_NONE;
}

static Rule rule_at_exit(const CodePath *path)
{
    /* A call with no frame under it never returned, and the path has run into the next function. */
    if (path->sp.origin == FROM_SP && path->highest_call >= path->sp.bytes)
        return RULE_NONE;
    if (path->found_fp.origin && path->found_fp.origin != path->sp.origin)
        return RULE_NONE;
    int64_t size = (int64_t)path->sp.bytes + WORD;
    return rule_of(path->sp.origin, size, path->found_fp.origin ? size - path->found_fp.bytes : 0);
}

static Rule rule_from_entry(const CodePath *path)
{
    int64_t fp_depth = path->saved_fp.origin == FROM_SP ? WORD - (int64_t)path->saved_fp.bytes : 0;
    if (path->sp.origin == FROM_SP)
        return rule_of(FROM_SP, WORD - (int64_t)path->sp.bytes, fp_depth);
    return path->fp.origin == FROM_SP ? rule_of(FROM_FP, WORD - (int64_t)path->fp.bytes, fp_depth)
                                      : RULE_NONE;
}

static CodeKind check(const CodeReader *reader, const CodeQuestion *question, Rule rule)
{
    uint64_t base;
    uint64_t word;
    uint8_t code[CALL_BYTES];
    if (rule == RULE_NONE ||
        !registers_get(question->registers,
                       rule_kind(rule) == RULE_FROM_SP ? REGISTER_SP : REGISTER_FP, &base))
        return CODE_OPAQUE;
    if (!stack_memory_read(question->memory, rule_return_slot(rule, base + rule_size(rule)), &word))
        return CODE_NEEDS_MEMORY;
    bool is_caller =
        code_is_return_address(reader, word) ||
        (reader->read(reader->context, word, code, sizeof code) && code_returns_from_signal(code));
    return is_caller ? CODE_HAS_RULE : CODE_OPAQUE;
}

static CodeKind search(const CodeReader *reader, const CodeQuestion *question, uint64_t start,
                       size_t most_steps, Rule *rule)
{
    uint64_t here = question->address + !question->is_interrupted;
    CodeFlow flow = {reader, start ? here : 0, most_steps};
    CodePath path = {start ? start : here,
                     {FROM_SP},
                     {FROM_FP},
                     .highest_call = start || question->is_interrupted ? INT32_MIN : 0};
    for (;;) {
        *rule = !follow(&flow, &path) ? RULE_NONE
                : start               ? rule_from_entry(&path)
                                      : rule_at_exit(&path);
        CodeKind kind = check(reader, question, *rule);
        if (kind != CODE_OPAQUE || !flow.pending_count-- || !flow.steps_left)
            return kind;
        path = flow.pending[--flow.pending_end % MAX_PENDING];
    }
}

CodeKind frame_rule_by_exit(const CodeReader *reader, const CodeQuestion *question,
                            size_t most_steps, Rule *rule)
{
    return search(reader, question, 0, most_steps, rule);
}

CodeKind frame_rule_by_entry(const CodeReader *reader, const CodeQuestion *question, uint64_t start,
                             size_t most_steps, Rule *rule)
{
    return start ? search(reader, question, start, most_steps, rule) : CODE_OPAQUE;
}

CodeKind frame_describe_trampoline(const CodeReader *reader, const CodeQuestion *question,
                                   CodeInfo *info)
{
    Rule rule;
    CodeKind kind = search(reader, question, 0, TRAMPOLINE_STEPS, &rule);
    if (kind != CODE_HAS_RULE || rule_kind(rule) != RULE_FROM_SP)
        return kind == CODE_NEEDS_MEMORY ? kind : CODE_OPAQUE;
    CallerFrame *caller = &info->caller;
    *caller = (CallerFrame){.sp = question->registers->value[REGISTER_SP] + rule_size(rule)};
    caller->slot = rule_return_slot(rule, caller->sp);
    registers_get(question->registers, REGISTER_FP, &caller->fp);
    bool is_read =
        stack_memory_read(question->memory, caller->slot, &caller->pc) &&
        (!rule_fp_depth(rule) ||
         stack_memory_read(question->memory, caller->sp - rule_fp_depth(rule), &caller->fp));
    return info->kind = is_read ? CODE_HAS_CALLER : CODE_NEEDS_MEMORY;
}
