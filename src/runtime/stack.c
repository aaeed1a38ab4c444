/* Sends each distinct stack once, and after that only its token. */
#include "base/hash.h"
#include "runtime/code.h"
#include "runtime/process.h"

enum {
    MAX_HIDDEN = 16,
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
    lane->generation++;
    for (size_t i = 0; i < WALK_KIND_COUNT; i++)
        lane->traces[i] = (Trace){lane->addresses, .capacity = MAX_RUNTIME_DEPTH};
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

ALWAYS_INLINE FramesEnd walk(Lane *lane, Trace *trace, const Registers *registers)
{
    uint64_t sp = registers->value[REGISTER_SP];
    bool is_home = sp >= runtime_local.stack_low && sp < runtime_local.stack_top;
    /* Of an alternate stack or a coroutine's, the extent is not known. */
    StackMemory memory = {sp, is_home ? runtime_local.stack_top - sp : 0, (const uint8_t *)sp,
                          code_read_word, lane};
    Unwinder unwinder = {&runtime_process->rules, code_describe, lane};
    lane->readable_page = 0;
    lane->lacked_cfi = false;
    WalkEnd end = unwind_walk(&unwinder, registers, &memory, trace);
    if (LIKELY(end == WALK_COMPLETE))
        return FRAMES_WHOLE;
    return lane->lacked_cfi && end != WALK_TOO_DEEP ? FRAMES_LACK_CFI : FRAMES_CUT;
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

static __attribute__((noinline)) bool send_frames(Lane *lane, Trace *trace, uint32_t token,
                                                  FramesEnd end, bool is_call)
{
    size_t count = drop_hidden_frames(trace, is_call);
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

uint32_t stack_of_call(Lane *lane, WalkKind kind, const Registers *registers)
{
    Trace *trace = &lane->traces[kind];
    FramesEnd end = walk(lane, trace, registers);
    /* After a library is unloaded, the same addresses may be another stack. */
    uint64_t unloads = __atomic_load_n(&runtime_process->unload_count, __ATOMIC_RELAXED);
    uint64_t hash = hash_words(lane->addresses, trace->count, lane->generation << 32 ^ unloads);
    /* A stack may have either slot of a pair, so that two busy ones seldom evict each other. */
    uint32_t slot = hash % STACK_TOKENS;
    slot ^= lane->sent[slot] != hash;
    if (UNLIKELY(lane->sent[slot] != hash)) {
        slot ^= lane->send_count++ % 2;
        if (!send_frames(lane, trace, slot + 1, end, true))
            return 0;
        lane->sent[slot] = hash;
    }
    return slot + 1;
}

/* Samples are few, and generated code may be another function each time, so none is remembered. */
uint32_t stack_of_interruption(Lane *lane, const Registers *registers)
{
    Trace *trace = &lane->traces[WALK_KIND_ANY];
    return send_frames(lane, trace, 1, walk(lane, trace, registers), false) ? 1 : 0;
}
