/* Sends each distinct stack once, and after that only its token. */
#include "base/hash.h"
#include "base/system_call.h"
#include "runtime/code.h"
#include "runtime/process.h"
#include "runtime/system/interruption.h"
#include "runtime/threads.h"

enum {
    MAX_HIDDEN = 16,
    AMPLE_STACK_BYTES = 12 << 10,
    EDITOR_STACK_BYTES = 32 << 10,
    FRAMES_PER_RECORD = (MAX_RECORD_BODY_BYTES - sizeof(FramesRecord)) / sizeof(RawFrame),
};

typedef struct HiddenRange {
    uint64_t start;
    uint64_t end;
} HiddenRange;

/* The linker's names for the ends of the runtime's code. */
extern RUNTIME_HIDDEN const char __ehdr_start[];
extern RUNTIME_HIDDEN const char __etext[];

FrameEditors stack_editors;

/* The process's editor, if it has just one and that has a fingerprint. */
static const FrameEditor *quick_editor;

static HiddenRange hidden[MAX_HIDDEN];
static size_t hidden_count;

void sender_reset(Sender *sender)
{
    sender->salt = hash_pair(sender->salt, 1);
    sender->trace = (Backtrace){sender->addresses, .capacity = MAX_RUNTIME_DEPTH};
}

void stack_add_editor(const FrameEditor *editor, void *process)
{
    __atomic_store_n(&quick_editor, NULL, __ATOMIC_RELAXED);
    frame_editors_add(&stack_editors, editor, process);
    if (stack_editors.count == 1 && editor->fingerprint)
        __atomic_store_n(&quick_editor, editor, __ATOMIC_RELEASE);
    if (runtime_process)
        __atomic_fetch_add(&runtime_process->stack_epoch, 1, __ATOMIC_RELEASE);
}

void stack_hide_function(const void *function)
{
    CfiTable table;
    CfiFunction found;
    if (code_find_cfi((uintptr_t)function, &table, &found))
        hidden[__atomic_fetch_add(&hidden_count, 1, __ATOMIC_RELAXED) % MAX_HIDDEN] =
            (HiddenRange){found.start, found.end};
}

static bool is_own(uint64_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext;
}

static bool is_hidden(uint64_t address)
{
    for (size_t i = 0; i < MAX_HIDDEN; i++)
        if (address >= hidden[i].start && address < hidden[i].end)
            return true;
    return false;
}

static bool is_on_own_stack(const Registers *registers)
{
    uint64_t sp = registers->value[REGISTER_SP];
    return sp >= runtime_local.stack_low && sp < runtime_local.stack_top;
}

typedef enum WalkKind { NATIVE_WALK, EDITED_WALK, EDITED_WALK_AT_CALL } WalkKind;

ALWAYS_INLINE FramesEnd walk(Sender *sender, const Registers *registers, WalkKind kind)
{
    uint64_t sp = registers->value[REGISTER_SP];
    /* Of an alternate stack or a coroutine's, the extent is not known. */
    StackMemory memory = {sp, is_on_own_stack(registers) ? runtime_local.stack_top - sp : 0,
                          (const uint8_t *)sp, code_read_word, sender};
    Unwinder unwinder = {&runtime_process->rules, code_describe, sender};
    sender->knows_pages = false;
    sender->is_edited =
        __atomic_load_n(&stack_editors.count, __ATOMIC_ACQUIRE) && kind != NATIVE_WALK;
    sender->trace.slots = sender->is_edited && stack_editors.wants_depths ? sender->slots : NULL;
    sender->lacked_cfi = false;
    StackWalk *edited = &sender->walk;
    edited->claimed.address = 0;
    WalkEnd end = unwind_walk(&unwinder, registers, &memory, &sender->trace);
    edited->stack = (RawStack){sender->frames, MAX_RUNTIME_DEPTH, .end = stack_end_of(end)};
    sender->varies = false;
    if (UNLIKELY(sender->is_edited)) {
        *edited = (StackWalk){WALK_IN_THREAD,
                              &unwinder,
                              &memory,
                              registers,
                              edited->claimed,
                              edited->stack,
                              .is_at_call = kind == EDITED_WALK_AT_CALL};
        sender->varies = frame_editors_edit(&stack_editors, &sender->trace, edited);
    }
    if (edited->stack.end != STACK_CUT)
        return edited->stack.end == STACK_WHOLE ? FRAMES_WHOLE : FRAMES_TOO_DEEP;
    return sender->lacked_cfi && !sender->varies ? FRAMES_LACK_CFI : FRAMES_CUT;
}

/* Drops the runtime's frames, other than those in which a sample landed. */
static size_t drop_hidden_frames(RawStack *stack, bool is_call)
{
    size_t kept = 0;
    bool is_innermost = true;
    for (size_t i = 0; i < stack->count; i++) {
        RawFrame frame = stack->frames[i];
        uint64_t address = frame.language == LANGUAGE_NATIVE ? frame.address : 0;
        bool is_runtime = is_own(address);
        is_innermost = is_innermost && (is_runtime || (is_call && is_hidden(address)));
        if (is_innermost ? !is_call : !is_runtime)
            stack->frames[kept++] = frame;
    }
    return kept;
}

static __attribute__((noinline)) bool send_frames(Sender *sender, uint32_t token, FramesEnd end,
                                                  bool is_call)
{
    RawStack *stack = &sender->walk.stack;
    if (!sender->is_edited)
        raw_stack_append(stack, sender->addresses, sender->trace.count);
    size_t count = drop_hidden_frames(stack, is_call);
    size_t first = 0;
    do {
        size_t part = count - first < FRAMES_PER_RECORD ? count - first : FRAMES_PER_RECORD;
        FramesRecord *record =
            sender_reserve(sender, RECORD_FRAMES, token, sizeof *record + part * sizeof(RawFrame));
        if (!record)
            return false;
        *record = (FramesRecord){(uint32_t)first, first + part == count ? end : FRAMES_GO_ON};
        memcpy(record + 1, stack->frames + first, part * sizeof(RawFrame));
        ring_commit(&sender->writer);
        first += part;
    } while (first < count);
    return true;
}

/* A stack may have either slot of a pair, so that two busy ones seldom evict each other. */
ALWAYS_INLINE uint32_t slot_of(const Sender *sender, uint64_t hash)
{
    uint32_t slot = hash % STACK_TOKENS;
    return slot ^ (sender->sent[slot] != hash);
}

static uint64_t hash_of_walk(const Sender *sender, uint64_t seed)
{
    if (!sender->varies)
        return hash_words(sender->addresses, sender->trace.count, seed);
    size_t word_count = sender->walk.stack.count * sizeof(RawFrame) / sizeof(uint64_t);
    return hash_words((const void *)sender->walk.stack.frames, word_count, seed);
}

typedef struct WalkCall {
    const Registers *registers;
    StackShape *shape;
    uint64_t key;
    uint64_t seed;
    uint64_t hash;         /* of the whole stack, if a fingerprint has given it */
    bool ends_in_language; /* the native frames inside the language's innermost are left out */
    uint32_t token;
} WalkCall;

/* Returns the hash of the stack that was just walked, and learns its shape if it has one. */
ALWAYS_INLINE uint64_t learn(Sender *sender, const WalkCall *call, FramesEnd end)
{
    StackShape *shape = call->shape;
    shape->key = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    bool has_shape =
        end == FRAMES_WHOLE && !sender->varies && is_on_own_stack(call->registers) &&
        stack_shape_learn(shape, &runtime_process->rules, call->registers, &sender->trace,
                          call->registers->value[REGISTER_SP], runtime_local.stack_top);
    shape->key = has_shape ? call->key : 0;
    return has_shape ? stack_shape_hash(shape, call->registers, call->seed)
                     : hash_of_walk(sender, call->seed);
}

static void drop_inner_natives(RawStack *stack)
{
    size_t first = 0;
    while (first < stack->count && stack->frames[first].language == LANGUAGE_NATIVE)
        first++;
    if (first < stack->count) {
        stack->frames += first;
        stack->count -= first;
    }
}

static uint32_t send_unless_known(Sender *sender, uint64_t hash, FramesEnd end)
{
    uint32_t slot = slot_of(sender, hash);
    if (sender->sent[slot] != hash) {
        slot ^= sender->send_count++ % 2;
        sender->sent[slot] = 0;
        if (!send_frames(sender, slot + 1, end, true))
            return 0;
        sender->sent[slot] = hash;
    }
    return slot + 1;
}

static __attribute__((noinline)) uint32_t walk_call(Sender *sender, const WalkCall *call)
{
    FramesEnd end = walk(sender, call->registers, call->hash ? EDITED_WALK_AT_CALL : EDITED_WALK);
    if (call->ends_in_language)
        drop_inner_natives(&sender->walk.stack);
    return send_unless_known(sender, call->hash ? call->hash : learn(sender, call, end), end);
}

static void run_walk_call(void *sender, void *pointer)
{
    WalkCall *call = pointer;
    call->token = walk_call(sender, call);
}

/* For a caller that may have little stack left, as on a coroutine's. No signal may come meanwhile:
 * the timer uses the same work stack, and the kernel would take an alternate stack to be free. */
static __attribute__((noinline)) uint32_t walk_call_aside(Sender *sender, WalkCall call)
{
    ThreadHome *home = home_of(runtime_local.thread);
    /* A leak checker stops a thread anywhere, and goes on in a task that shares its variables. */
    if (home->is_in_handler)
        return 0;
    /* The switch itself may be what overflows the stack, which the program may want to catch. */
    uint64_t mask = ~(1ULL << (SIGSEGV - 1));
    if (system_call(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &mask, sizeof mask) != 0)
        return 0;
    call_on_stack(sender, &call, run_walk_call, home_work_stack(home));
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return call.token;
}

static bool has_stack_for(uint64_t sp, size_t bytes)
{
    return sp >= runtime_local.stack_low + bytes && sp < runtime_local.stack_top;
}

/* For an editor that has a fingerprint, which does not mind signals. */
static uint32_t token_of_hash(Sender *sender, const WalkCall *call)
{
    uint32_t slot = slot_of(sender, call->hash);
    if (LIKELY(sender->sent[slot] == call->hash))
        return slot + 1;
    return has_stack_for(call->registers->value[REGISTER_SP], EDITOR_STACK_BYTES)
               ? walk_call(sender, call)
               : walk_call_aside(sender, *call);
}

/* Returns 0 if the stack has a signal handler, or there is no room to find out. */
static __attribute__((noinline)) uint64_t hash_native_frames(Sender *sender, const WalkCall *call)
{
    if (!has_stack_for(call->registers->value[REGISTER_SP], AMPLE_STACK_BYTES))
        return 0;
    uint64_t hash = learn(sender, call, walk(sender, call->registers, NATIVE_WALK));
    return sender->plain[hash % PLAIN_STACKS] = sender->trace.crosses_signal ? 0 : hash;
}

/* The native frames are known by their shape, and the language's by its fingerprint. */
static __attribute__((noinline)) uint32_t
stack_by_fingerprint(Sender *sender, const FrameEditor *editor, WalkCall *call)
{
    uint64_t native = call->shape->key == call->key
                          ? stack_shape_hash(call->shape, call->registers, call->seed)
                          : 0;
    if (!native || sender->plain[native % PLAIN_STACKS] != native)
        native = hash_native_frames(sender, call);
    uint64_t fingerprint = native ? editor->fingerprint(stack_editors.processes[0]) : 0;
    if (!fingerprint)
        return walk_call_aside(sender, *call);
    call->hash = hash_product(native, fingerprint);
    return token_of_hash(sender, call);
}

ALWAYS_INLINE uint64_t seed_of(const Sender *sender)
{
    return sender->salt + (__atomic_load_n(&runtime_process->stack_epoch, __ATOMIC_RELAXED) << 32);
}

ALWAYS_INLINE StackShape *shape_at(Sender *sender, uint64_t place)
{
    return &sender->shapes[place * 0x9e3779b97f4a7c15ULL >> (64 - SHAPE_BITS)];
}

ALWAYS_INLINE uint64_t hash_above(const WalkCall *call, uint64_t floor, uint64_t fingerprint)
{
    return stack_shape_hash_from(call->shape, floor,
                                 hash_product(call->shape->seed ^ fingerprint, call->seed));
}

static __attribute__((noinline)) uint32_t walk_above(Sender *sender, WalkCall call, uint64_t floor,
                                                     uint64_t fingerprint)
{
    Registers registers;
    registers_capture(&registers);
    call.registers = &registers;
    if (!has_stack_for(registers.value[REGISTER_SP], EDITOR_STACK_BYTES))
        return walk_call_aside(sender, call);
    /* One walk serves both to learn the shape and to send the frames. */
    FramesEnd end = walk(sender, &registers, EDITED_WALK_AT_CALL);
    bool has_shape =
        end == FRAMES_WHOLE && stack_shape_learn(call.shape, &runtime_process->rules, &registers,
                                                 &sender->trace, floor, runtime_local.stack_top);
    call.shape->key = has_shape ? call.key : 0;
    drop_inner_natives(&sender->walk.stack);
    return send_unless_known(
        sender, has_shape ? hash_above(&call, floor, fingerprint) : hash_of_walk(sender, call.seed),
        end);
}

uint32_t stack_of_line(Sender *sender, uint64_t floor, uint64_t fingerprint)
{
    /* No sp is odd. */
    WalkCall call = {NULL, shape_at(sender, floor), (floor | 1) ^ sender->salt, seed_of(sender),
                     .ends_in_language = true};
    if (LIKELY(call.shape->key == call.key)) {
        uint64_t hash = hash_above(&call, floor, fingerprint);
        uint32_t slot = slot_of(sender, hash);
        if (LIKELY(sender->sent[slot] == hash))
            return slot + 1;
    }
    return walk_above(sender, call, floor, fingerprint);
}

uint32_t stack_of_call(Sender *sender, const Registers *registers, const void *caller)
{
    uint64_t sp = registers->value[REGISTER_SP];
    uint64_t seed = seed_of(sender);
    uint64_t key = sp ^ sender->salt;
    StackShape *shape = shape_at(sender, sp + ((uintptr_t)caller << 20));
    const FrameEditor *editor = __atomic_load_n(&quick_editor, __ATOMIC_ACQUIRE);
    if (UNLIKELY(editor))
        return stack_by_fingerprint(sender, editor, &(WalkCall){registers, shape, key, seed});
    if (LIKELY(shape->key == key)) {
        uint64_t hash = stack_shape_hash(shape, registers, seed);
        uint32_t slot = slot_of(sender, hash);
        if (LIKELY(sender->sent[slot] == hash))
            return slot + 1;
    }
    WalkCall call = {registers, shape, key, seed};
    return !has_stack_for(sp, AMPLE_STACK_BYTES) ||
                   __atomic_load_n(&stack_editors.count, __ATOMIC_RELAXED)
               ? walk_call_aside(sender, call)
               : walk_call(sender, &call);
}

/* Samples are few, and generated code may be another function each time, so none is remembered. */
uint32_t stack_of_interruption(Sender *sender, const Registers *registers)
{
    return send_frames(sender, 1, walk(sender, registers, EDITED_WALK), false) ? 1 : 0;
}
