/* Sends each distinct stack once, and after that only its token. */
#include "base/hash.h"
#include "base/system_call.h"
#include "runtime/code.h"
#include "runtime/interruption.h"
#include "runtime/jvm_stack.h"
#include "runtime/process.h"
#include "runtime/threads.h"

enum {
    MAX_HIDDEN = 16,
    AMPLE_STACK_BYTES = 12 << 10,
    FRAMES_PER_RECORD = (MAX_RECORD_BODY_BYTES - sizeof(FramesRecord)) / sizeof(uint64_t),
};

typedef struct Range {
    uint64_t start;
    uint64_t end;
} Range;

/* The linker's names for the ends of the runtime's code. */
extern RUNTIME_HIDDEN const char __ehdr_start[];
extern RUNTIME_HIDDEN const char __etext[];

static Range hidden[MAX_HIDDEN];
static size_t hidden_count;

void lane_reset(Lane *lane)
{
    lane->salt = hash_pair(lane->salt, 1);
    lane->trace = (Trace){lane->addresses, .capacity = MAX_RUNTIME_DEPTH};
}

void stack_hide_function(const void *function)
{
    CfiTable table;
    CfiFunction found;
    if (code_find_cfi((uintptr_t)function, &table, &found))
        hidden[__atomic_fetch_add(&hidden_count, 1, __ATOMIC_RELAXED) % MAX_HIDDEN] =
            (Range){found.start, found.end};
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

ALWAYS_INLINE FramesEnd walk(Lane *lane, const Registers *registers)
{
    uint64_t sp = registers->value[REGISTER_SP];
    /* Of an alternate stack or a coroutine's, the extent is not known. */
    StackMemory memory = {sp, is_on_own_stack(registers) ? runtime_local.stack_top - sp : 0,
                          (const uint8_t *)sp, code_read_word, lane};
    Unwinder unwinder = {&runtime_process->rules, code_describe, lane};
    lane->readable_page = 0;
    lane->lacked_cfi = false;
    lane->has_java_frames = false;
    WalkEnd end = unwind_walk(&unwinder, registers, &memory, &lane->trace);
    if (LIKELY(end == WALK_COMPLETE))
        return FRAMES_WHOLE;
    if (jvm_thread.jni || jvm_has_generated(lane->addresses[lane->trace.count - 1])) {
        lane->has_java_frames = true;
        return jvm_stack_finish(lane, &unwinder, &memory);
    }
    if (end == WALK_TOO_DEEP)
        return FRAMES_TOO_DEEP;
    return lane->lacked_cfi ? FRAMES_LACK_CFI : FRAMES_CUT;
}

/* Drops the runtime's frames, other than those in which a sample landed. */
static size_t drop_hidden_frames(Trace *trace, bool is_call)
{
    size_t kept = 0;
    bool is_innermost = true;
    for (size_t i = 0; i < trace->count; i++) {
        uint64_t address = trace->addresses[i];
        bool is_runtime = is_own(address);
        is_innermost &= is_runtime || (is_call && is_hidden(address));
        if (is_innermost ? !is_call : !is_runtime)
            trace->addresses[kept++] = address;
    }
    return kept;
}

static __attribute__((noinline)) bool send_frames(Lane *lane, uint32_t token, FramesEnd end,
                                                  bool is_call)
{
    size_t count = drop_hidden_frames(&lane->trace, is_call);
    size_t first = 0;
    do {
        size_t part = count - first < FRAMES_PER_RECORD ? count - first : FRAMES_PER_RECORD;
        FramesRecord *record =
            lane_reserve(lane, RECORD_FRAMES, token, sizeof *record + part * sizeof(uint64_t));
        if (!record)
            return false;
        *record = (FramesRecord){(uint32_t)first, first + part == count ? end : FRAMES_GO_ON};
        memcpy(record + 1, lane->addresses + first, part * sizeof(uint64_t));
        ring_commit(&lane->writer);
        first += part;
    } while (first < count);
    return true;
}

/* A stack may have either slot of a pair, so that two busy ones seldom evict each other. */
ALWAYS_INLINE uint32_t slot_of(const Lane *lane, uint64_t hash)
{
    uint32_t slot = hash % STACK_TOKENS;
    return slot ^ (lane->sent[slot] != hash);
}

static __attribute__((noinline)) uint32_t walk_call(Lane *lane, const Registers *registers,
                                                    StackShape *shape, uint64_t key, uint64_t seed)
{
    shape->key = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    FramesEnd end = walk(lane, registers);
    bool has_shape = end == FRAMES_WHOLE && !lane->has_java_frames && is_on_own_stack(registers) &&
                     stack_shape_learn(shape, &runtime_process->rules, registers, &lane->trace,
                                       runtime_local.stack_top);
    shape->key = has_shape ? key : 0;
    uint64_t hash = has_shape ? stack_shape_hash(shape, registers, seed)
                              : hash_words(lane->addresses, lane->trace.count, seed);
    uint32_t slot = slot_of(lane, hash);
    if (lane->sent[slot] != hash) {
        slot ^= lane->send_count++ % 2;
        lane->sent[slot] = 0;
        if (!send_frames(lane, slot + 1, end, true))
            return 0;
        lane->sent[slot] = hash;
    }
    return slot + 1;
}

typedef struct WalkCall {
    const Registers *registers;
    StackShape *shape;
    uint64_t key;
    uint64_t seed;
    uint32_t token;
} WalkCall;

static void run_walk_call(void *lane, void *pointer)
{
    WalkCall *call = pointer;
    call->token = walk_call(lane, call->registers, call->shape, call->key, call->seed);
}

/* For a caller that may have little stack left, as on a coroutine's. No signal may come meanwhile:
 * the timer uses the same work stack, and the kernel would take an alternate stack to be free. */
static __attribute__((noinline)) uint32_t walk_call_aside(Lane *lane, WalkCall call)
{
    /* The switch itself may be what overflows the stack, which the program may want to catch. */
    uint64_t mask = ~(1ULL << (SIGSEGV - 1));
    if (system_call(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &mask, sizeof mask) != 0)
        return 0;
    call_on_stack(lane, &call, run_walk_call, home_work_stack(home_of(runtime_local.thread)));
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return call.token;
}

uint32_t stack_of_call(Lane *lane, const Registers *registers, const void *caller)
{
    uint64_t sp = registers->value[REGISTER_SP];
    /* After a library is unloaded, the same addresses may be another stack. */
    uint64_t unloads = __atomic_load_n(&runtime_process->unload_count, __ATOMIC_RELAXED);
    uint64_t seed = lane->salt + (unloads << 32);
    uint64_t key = sp ^ lane->salt;
    StackShape *shape = &lane->shapes[(sp + ((uintptr_t)caller << 20)) * 0x9e3779b97f4a7c15ULL >>
                                      (64 - SHAPE_BITS)];
    if (LIKELY(shape->key == key)) {
        uint64_t hash = stack_shape_hash(shape, registers, seed);
        uint32_t slot = slot_of(lane, hash);
        if (LIKELY(lane->sent[slot] == hash))
            return slot + 1;
    }
    if (sp < runtime_local.stack_low + AMPLE_STACK_BYTES || sp >= runtime_local.stack_top ||
        jvm_thread.jni)
        return walk_call_aside(lane, (WalkCall){registers, shape, key, seed});
    return walk_call(lane, registers, shape, key, seed);
}

/* Samples are few, and generated code may be another function each time, so none is remembered. */
uint32_t stack_of_interruption(Lane *lane, const Registers *registers)
{
    return send_frames(lane, 1, walk(lane, registers), false) ? 1 : 0;
}
