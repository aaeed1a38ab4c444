/* Asks AsyncGetCallTrace, HotSpot's walker for profilers, for the frames in generated code. */
#include "languages/java/runtime/jvm_stack.h"

#include "base/system_call.h"
#include "languages/java/runtime/jvm_frames.h"
#include "languages/java/runtime/jvm_structs.h"

#include <signal.h>

/* The JVM's frames are put at the end of the sender's addresses, and moved to their place. */
enum { MAX_NATIVE_LEAF = 1024, MAX_JAVA_DEPTH = 3500 };
enum { FIRST_FRAME_ERROR = -3, LAST_FRAME_ERROR = -6 }; /* the top frame is unknown or unwalkable */
enum { MAX_ROOT_SEARCH_BYTES = 256 << 10 };

typedef struct CallFrame {
    int32_t index; /* of the bytecode; negative in a native method */
    JavaMethod method;
} CallFrame;

typedef struct CallTrace {
    JavaInterface jni;
    int32_t count; /* or an error, which is negative */
    CallFrame *frames;
} CallTrace;

enum { FRAMES_START = MAX_RUNTIME_DEPTH - MAX_JAVA_DEPTH * sizeof(CallFrame) / sizeof(uint64_t) };
_Static_assert(MAX_NATIVE_LEAF + 2 <= (int)FRAMES_START, "the two would overlap");

__thread JvmThread jvm_thread;
JvmCode jvm_code;

static void (*get_call_trace)(CallTrace *trace, int32_t depth, void *context);
static uint64_t call_stub_return; /* what the outermost Java frame returns to */

bool jvm_stack_open(const struct link_map *library)
{
    get_call_trace = exports_find(library, "AsyncGetCallTrace", NULL);
    return get_call_trace;
}

void jvm_stack_find_code(void)
{
    call_stub_return = (uintptr_t)jvm_pointer(NULL, "StubRoutines", "_call_stub_return_address");
    uint64_t end = (uintptr_t)jvm_pointer(NULL, "CodeCache", "_high_bound");
    uint64_t start = (uintptr_t)jvm_pointer(NULL, "CodeCache", "_low_bound");
    if (!start || !end)
        return;
    jvm_code.start = start;
    __atomic_store_n(&jvm_code.size, end - start, __ATOMIC_RELEASE);
}

static int32_t ask(CallFrame *frames, const Registers *registers)
{
    ucontext_t context = {0};
    jvm_frames_set_context(&context, registers);
    CallTrace trace = {jvm_thread.jni, 0, frames};
    get_call_trace(&trace, MAX_JAVA_DEPTH, &context);
    return trace.count;
}

/* In a call to its own runtime, HotSpot leaves the anchor's pc empty until the thread lets others
 * walk its stack. So long as it is empty, the anchor is this thread's alone to borrow. */
static int32_t ask_at(CallFrame *frames, const Registers *registers)
{
    JvmAnchor anchor = jvm_thread.anchor;
    if (!anchor.sp || !*anchor.sp || *anchor.pc)
        return ask(frames, registers);
    uint64_t sp = *anchor.sp;
    uint64_t fp = *anchor.fp;
    *anchor.sp = registers->value[REGISTER_SP];
    *anchor.fp = registers->value[REGISTER_FP];
    *anchor.pc = registers->value[REGISTER_PC];
    int32_t count = ask(frames, registers);
    *anchor.pc = 0;
    *anchor.fp = fp;
    *anchor.sp = sp;
    return count;
}

/* The walker refuses stubs, and code that has not built its frame or has taken it down. */
static int32_t ask_from_caller(CallFrame *frames, const Registers *top, const StackMemory *memory)
{
    JvmAnchor anchor = jvm_thread.anchor;
    int32_t count = -1;
    if (anchor.sp && *anchor.sp && *anchor.pc)
        return count;
    for (int stage = 0; count <= 0 && stage < JVM_FRAME_STAGES; stage++) {
        Registers caller;
        if (jvm_frames_leave_unframed(top, memory, stage, &caller) &&
            jvm_has_generated(caller.value[REGISTER_PC]))
            count = ask_at(frames, &caller);
    }
    return count;
}

static void append(Backtrace *trace, uint64_t word)
{
    trace->addresses[trace->count++] = word;
}

/* Returns how many frames the JVM gave, or 0. */
static int32_t add_java_frames(Sender *sender, const StackMemory *memory, uint64_t top)
{
    Backtrace *trace = &sender->trace;
    CallFrame *frames = (CallFrame *)(void *)(sender->addresses + FRAMES_START);
    /* The walker probes memory by catching faults, and a blocked fault would kill. */
    uint64_t faults = 1ULL << (SIGSEGV - 1) | 1ULL << (SIGBUS - 1);
    system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, NULL, sizeof faults);
    int32_t count = top ? ask_at(frames, &sender->java_top) : ask(frames, &sender->java_top);
    bool is_unframed = top && count <= FIRST_FRAME_ERROR && count >= LAST_FRAME_ERROR;
    if (is_unframed)
        count = ask_from_caller(frames, &sender->java_top, memory);
    append(trace, top ? JAVA_WORD_CODE | (is_unframed ? JAVA_WORD_UNFRAMED : 0) | top
                      : java_word(JAVA_UNKNOWN, 0));
    for (int32_t i = 0; i < count; i++) {
        CallFrame frame;
        memcpy(&frame, &frames[i], sizeof frame);
        uint64_t method = (uintptr_t)frame.method;
        bool has_index = frame.index >= 0 && frame.index < JAVA_NO_INDEX;
        append(trace, java_word(method == java_word_id(method) ? method : JAVA_UNKNOWN,
                                has_index ? (uint64_t)frame.index : JAVA_NO_INDEX));
    }
    if (count <= 0)
        append(trace, java_word(JAVA_UNWALKED, 0));
    return count;
}

/* The walker stops without a word at a frame that awaits deoptimization. Where an id is the address
 * of a pointer to its method, that shows. */
static bool is_cut_short(uint64_t last_word, uint64_t first_method, const StackMemory *memory)
{
    uint64_t method;
    return java_word_id(last_word) >= JAVA_LABEL_COUNT &&
           stack_memory_read(memory, java_word_id(last_word), &method) && method != first_method;
}

/* The outermost call from native code into Java is the first from the top of the stack whose
 * callers can be walked to their end. */
static FramesEnd add_native_root(Sender *sender, const Unwinder *unwinder,
                                 const StackMemory *memory)
{
    Backtrace *trace = &sender->trace;
    uint64_t size = memory->size < MAX_ROOT_SEARCH_BYTES ? memory->size : MAX_ROOT_SEARCH_BYTES;
    uint64_t end = (memory->start + memory->size) & -sizeof(uint64_t);
    for (uint64_t slot = end - sizeof slot; slot > end - size + sizeof slot; slot -= sizeof slot) {
        Registers caller;
        uint64_t method;
        if (*(const uint64_t *)slot != call_stub_return ||
            !jvm_frames_leave_call_stub(slot, memory, &caller, &method))
            continue;
        Backtrace root = {trace->addresses + trace->count,
                          .capacity = trace->capacity - trace->count};
        if (unwind_walk(unwinder, &caller, memory, &root) != WALK_COMPLETE)
            continue;
        if (is_cut_short(trace->addresses[trace->count - 1], method, memory))
            return FRAMES_CUT;
        trace->count += root.count;
        return FRAMES_WHOLE;
    }
    return FRAMES_CUT;
}

FramesEnd jvm_stack_finish(Sender *sender, const Unwinder *unwinder, const StackMemory *memory)
{
    Backtrace *trace = &sender->trace;
    uint64_t last = trace->addresses[trace->count - 1];
    uint64_t top = jvm_has_generated(last) ? last : 0;
    if (!jvm_thread.jni || !get_call_trace) {
        trace->addresses[trace->count - 1] = java_word(JAVA_UNSEEN, 0);
        return FRAMES_WHOLE;
    }
    /* With no anchor, there may be no Java frame at all. */
    if (trace->count > MAX_NATIVE_LEAF ||
        (!top && !(jvm_thread.anchor.sp && *jvm_thread.anchor.sp)))
        return FRAMES_CUT;
    trace->count -= top != 0;
    if (add_java_frames(sender, memory, top) == MAX_JAVA_DEPTH)
        return FRAMES_TOO_DEEP;
    /* Another JVM's root cannot be found, but the stack has all of the program's frames. */
    return call_stub_return ? add_native_root(sender, unwinder, memory) : FRAMES_WHOLE;
}
