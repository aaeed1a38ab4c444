/* Asks AsyncGetCallTrace, HotSpot's walker for profilers, for the frames in generated code. */
#include "languages/java/runtime/jvm_stack.h"

#include "base/system_call.h"
#include "languages/java/runtime/jvm_frames.h"
#include "languages/java/runtime/jvm_structs.h"

#include <signal.h>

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

_Static_assert(sizeof(CallFrame) == sizeof(RawFrame), "each becomes the other in place");
_Static_assert(MAX_NATIVE_LEAF + MAX_JAVA_DEPTH + 2 <= MAX_RUNTIME_DEPTH, "they must all fit");

__thread JvmThread jvm_thread;
JvmCode jvm_code;

static void (*get_call_trace)(CallTrace *trace, int32_t depth, void *context);
static uint64_t call_stub_return; /* what the outermost Java frame returns to */

/* Before JDK 9, all code is in one heap. Returns that heap's reserved space, or NULL. */
static const void *only_code_space(void)
{
    return jvm_field(jvm_pointer(NULL, "CodeCache", "_heap"), "CodeHeap", "_memory");
}

static uint64_t code_bound(const char *of_cache, const char *of_space)
{
    const void *bound = jvm_pointer(NULL, "CodeCache", of_cache);
    return (uintptr_t)(bound ? bound : jvm_pointer(only_code_space(), "VirtualSpace", of_space));
}

bool jvm_stack_find_code(void)
{
    call_stub_return = (uintptr_t)jvm_pointer(NULL, "StubRoutines", "_call_stub_return_address");
    uint64_t end = code_bound("_high_bound", "_high_boundary");
    uint64_t start = code_bound("_low_bound", "_low_boundary");
    if (!start || !end)
        return false;
    jvm_code.start = start;
    __atomic_store_n(&jvm_code.size, end - start, __ATOMIC_RELEASE);
    return true;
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

/* Returns how many frames the JVM gave, or an error. */
static int32_t add_java_frames(StackWalk *walk)
{
    RawStack *stack = &walk->stack;
    RawFrame *first = &stack->frames[stack->count++];
    CallFrame *frames = (CallFrame *)(void *)(first + 1);
    /* The walker probes memory by catching faults, and a blocked fault would kill. */
    uint64_t faults = 1ULL << (SIGSEGV - 1) | 1ULL << (SIGBUS - 1);
    system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, NULL, sizeof faults);
    const ClaimedFrame *top = &walk->claimed;
    int32_t count = top->address ? ask_at(frames, &top->registers) : ask(frames, walk->registers);
    bool is_unframed = top->address && count <= FIRST_FRAME_ERROR && count >= LAST_FRAME_ERROR;
    if (is_unframed)
        count = ask_from_caller(frames, &top->registers, walk->memory);
    JavaFrameKind kind = is_unframed ? JAVA_UNFRAMED_CODE : JAVA_CODE;
    *first = java_frame(top->address ? kind : JAVA_UNKNOWN, top->address, 0);
    for (int32_t i = 0; i < count; i++) {
        CallFrame frame;
        memcpy(&frame, &frames[i], sizeof frame);
        stack->frames[stack->count++] =
            java_frame(JAVA_METHOD, (uintptr_t)frame.method,
                       frame.index < 0 ? JAVA_NO_INDEX : (uint32_t)frame.index);
    }
    if (count <= 0)
        stack->frames[stack->count++] = java_frame(JAVA_UNWALKED, 0, 0);
    return count;
}

/* The JVM's walker stops at a frame that awaits deoptimization, and reports no error. A method's id
 * is the address of a pointer to it, so the last frame can be checked against the stub's callee. */
static bool is_cut_short(RawFrame last, uint64_t first_method, const StackMemory *memory)
{
    uint64_t method;
    return last.kind == JAVA_METHOD && last.address &&
           stack_memory_read(memory, last.address, &method) && method != first_method;
}

/* Adds the native frames that made the outermost call into Java. That call is the first, from the
 * top of the stack, whose callers can be walked to their end. */
static StackEnd add_native_root(StackWalk *walk)
{
    const StackMemory *memory = walk->memory;
    size_t java_count = walk->stack.count;
    uint64_t size = memory->size < MAX_ROOT_SEARCH_BYTES ? memory->size : MAX_ROOT_SEARCH_BYTES;
    uint64_t end = (memory->start + memory->size) & -sizeof(uint64_t);
    for (uint64_t slot = end - sizeof slot; slot > end - size + sizeof slot; slot -= sizeof slot) {
        Registers caller;
        uint64_t method;
        if (*(const uint64_t *)slot != call_stub_return ||
            !jvm_frames_leave_call_stub(slot, memory, &caller, &method) ||
            !stack_walk_resume(walk, &caller))
            continue;
        if (!is_cut_short(walk->stack.frames[java_count - 1], method, memory))
            return STACK_WHOLE;
        walk->stack.count = java_count;
        break;
    }
    return STACK_CUT;
}

static StackEnd finish_walk(StackWalk *walk)
{
    RawStack *stack = &walk->stack;
    /* With no anchor, there may be no Java frame at all. */
    if (stack->count > MAX_NATIVE_LEAF ||
        (!walk->claimed.address && !(jvm_thread.anchor.sp && *jvm_thread.anchor.sp)))
        return STACK_CUT;
    stack->count -= walk->claimed.address != 0;
    if (add_java_frames(walk) == MAX_JAVA_DEPTH)
        return STACK_TOO_DEEP;
    /* Another JVM's root cannot be found, but the stack has all of the program's frames. */
    return call_stub_return ? add_native_root(walk) : STACK_WHOLE;
}

static bool knows_code(void)
{
    return __atomic_load_n(&jvm_code.size, __ATOMIC_ACQUIRE);
}

/* In a JVM that does not say where its code is, all generated code is taken for that. */
static bool claims(void *process, uint64_t address, bool is_in_image)
{
    (void)process;
    return knows_code() ? jvm_has_generated(address) : !is_in_image;
}

static bool label_unseen(StackWalk *walk)
{
    if (!walk->claimed.address || !claims(NULL, walk->claimed.address, false))
        return false;
    walk->stack.frames[walk->stack.count - 1] = java_frame(JAVA_UNSEEN, 0, 0);
    walk->stack.end = STACK_WHOLE;
    return true;
}

/* A native walk that has reached its root has met no Java frame. */
static bool edit(void *process, StackWalk *walk)
{
    (void)process;
    if (walk->stack.end == STACK_WHOLE)
        return false;
    if (!knows_code() || !get_call_trace || !jvm_thread.jni)
        return label_unseen(walk);
    walk->stack.end = finish_walk(walk);
    return true;
}

bool jvm_stack_open(const struct link_map *library)
{
    static const FrameEditor editor = {.claims = claims, .edit = edit};
    get_call_trace = exports_find(library, "AsyncGetCallTrace", NULL);
    stack_add_editor(&editor, NULL);
    return get_call_trace;
}
