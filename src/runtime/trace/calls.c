/* Tells the recorder of each traced call's start and end. The recorder pairs them, so a thread keeps nothing.
 *
 * The usual call takes a path that touches no vector register. Any other goes aside first. */
#include "runtime/homes.h"
#include "runtime/trace/trace.h"

#define QUICK static inline __attribute__((always_inline)) KEEPS_VECTORS

enum {
    STUB_CALL_BYTES = 6,
    STUB_HEAD_BYTES = 10,
    ASIDE_BYTES = 4096, /* of stack, with AVX-512's registers */
    CALL_RECORD_BYTES = sizeof(Record) + sizeof(CallRecord)
};
enum { CLEANUP_PHASE = 2, CONTINUE_UNWIND = 8 };

static __thread bool
    is_writing; /* with runtime_local.is_inside: a call that comes now is a signal handler's */
static __thread bool has_missed;

QUICK uint32_t place_of(uint64_t sp)
{
    bool is_own = sp >= runtime_local.stack_low && sp < runtime_local.stack_top;
    return ((uint32_t)sp & ~(uint32_t)CALL_FLAGS) | (is_own ? CALL_IS_ON_OWN_STACK : 0);
}

QUICK bool is_off(void)
{
    const RuntimeThread *thread = runtime_local.thread;
    if (LIKELY(!runtime_local.is_inside))
        return !runtime.settings.wanted[RECORD_TRACE_ASK] ||
               (thread && ((const ThreadHome *)thread)->is_in_handler);
    has_missed |= is_writing;
    return true;
}

/* A signal handler may have a stack that is only just enough for itself. */
QUICK bool has_room_aside(const uint64_t *slot)
{
    stack_t stack;
    if (place_of((uintptr_t)slot) & CALL_IS_ON_OWN_STACK)
        return true;
    stack.ss_sp = NULL;
    stack.ss_size = 0;
    trace_read_signal_stack(&stack);
    bool has_room = (uintptr_t)slot - (uintptr_t)stack.ss_sp >=
                    (stack.ss_size < ASIDE_BYTES ? stack.ss_size : ASIDE_BYTES);
    has_missed |= !has_room;
    return has_room;
}

/* As runtime_send. Returns false, and does nothing, if that would take more than a few stores. */
QUICK bool send_quickly(RecordKind kind, CallRecord call)
{
    RuntimeThread *thread = runtime_local.thread;
    if (UNLIKELY(!thread || !thread->is_ready || !runtime.ticks.counts_cycles))
        return false;
    runtime_local.is_inside = is_writing = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    RingWriter *writer = &thread->hooks.writer;
    Record *record = (Record *)(void *)writer->at;
    bool has_room = (size_t)(writer->end - writer->at) >= CALL_RECORD_BYTES;
    if (LIKELY(has_room)) {
#if defined(__x86_64__)
        __asm__("prefetchw (%0)" : : "r"(writer->at + PREFETCH_BYTES));
        *record = (Record){kind, CALL_RECORD_BYTES, 0, __builtin_ia32_rdtsc()};
#else
        *record = (Record){kind, CALL_RECORD_BYTES, 0, runtime_now()};
#endif
        *(CallRecord *)(record + 1) = call;
        writer->at += CALL_RECORD_BYTES;
        writer->head += CALL_RECORD_BYTES;
        __atomic_store_n(&writer->ring->head, writer->head, __ATOMIC_RELEASE);
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    runtime_local.is_inside = is_writing = false;
    return has_room;
}

void trace_report_miss(RuntimeThread *thread, CallMiss miss)
{
    static bool is_reported[CALL_MISS_COUNT];
    if (!__atomic_exchange_n(&is_reported[miss], true, __ATOMIC_RELAXED))
        runtime_send(thread, RECORD_TRACE_MISS, 0, &(uint64_t){miss}, sizeof(uint64_t));
}

static void send(RuntimeThread *thread, RecordKind kind, CallRecord call)
{
    is_writing = false;
    runtime_send(thread, kind, 0, &call, sizeof call);
    if (has_missed)
        trace_report_miss(thread, MISS_IN_HANDLER);
}

void trace_send_call(RuntimeThread *thread, RecordKind kind, uint32_t zone, uint64_t sp)
{
    send(thread, kind, (CallRecord){zone, place_of(sp)});
}

static uint64_t send_from_outside(uint64_t kind, uint64_t sp)
{
    RuntimeThread *thread = runtime_enter();
    if (thread) {
        trace_send_call(thread, (RecordKind)kind, 0, sp);
        runtime_leave();
    }
    return 0;
}

QUICK const Stub *stub_of(uint64_t stub_return)
{
    return (const Stub *)(stub_return - STUB_CALL_BYTES - offsetof(Stub, code));
}

QUICK CallRecord call_of(const uint64_t *slot, const Stub *stub)
{
    return (CallRecord){stub->zone, place_of((uintptr_t)slot) |
                                        (is_in_thunk(*slot) ? CALL_IS_TAIL : 0) |
                                        (stub->role == ROLE_PART ? CALL_IS_PART : 0)};
}

static uint64_t enter_aside(uint64_t slot_address, uint64_t stub_return)
{
    const uint64_t *slot = (const uint64_t *)slot_address;
    const Stub *stub = stub_of(stub_return);
    uint64_t next = (uintptr_t)stub->code + STUB_HEAD_BYTES;
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return next;
    CallMiss miss = MISS_NO_THUNK;
    uint64_t thunk = is_in_thunk(*slot) ? next : thunk_for(thread, *slot, &miss);
    if (thunk)
        send(thread, RECORD_CALL_ENTER, call_of(slot, stub));
    else
        trace_report_miss(thread, miss);
    runtime_leave();
    return thunk ? thunk : next;
}

/* After a tail call the function returns to the first one's thunk, which ends them both. */
KEEPS_VECTORS uint64_t trace_enter(const uint64_t *slot, uint64_t stub_return)
{
    const Stub *stub = stub_of(stub_return);
    uint64_t next = (uintptr_t)stub->code + STUB_HEAD_BYTES;
    if (UNLIKELY(is_off()))
        return next;
    uint64_t caller = *slot;
    if (!is_in_thunk(caller)) {
        size_t number;
        for (size_t at = trace_slot_of(caller);
             (number = __atomic_load_n(&trace_thunk_slots[at % THUNK_SLOTS], __ATOMIC_ACQUIRE)) &&
             trace_callers[number - 1] != caller;)
            at++;
        next = number ? (uintptr_t)trace_thunks + (number - 1) * THUNK_BYTES : 0;
    }
    if (LIKELY(next && send_quickly(RECORD_CALL_ENTER, call_of(slot, stub))))
        return next;
    return has_room_aside(slot) ? trace_call_aside((uintptr_t)slot, stub_return, enter_aside)
                                : (uintptr_t)stub->code + STUB_HEAD_BYTES;
}

KEEPS_VECTORS void trace_leave(const uint64_t *slot)
{
    if (LIKELY(!is_off()) &&
        UNLIKELY(!send_quickly(RECORD_CALL_LEAVE, (CallRecord){0, place_of((uintptr_t)slot)})) &&
        has_room_aside(slot))
        trace_call_aside(RECORD_CALL_LEAVE, (uintptr_t)slot, send_from_outside);
}

/* An unwinder calls it for each thunk that an exception or a cancellation passes. */
int trace_personality(int version, int actions)
{
    (void)version;
    if (actions & CLEANUP_PHASE && !is_off())
        send_from_outside(RECORD_CALL_UNWOUND, 0);
    return CONTINUE_UNWIND;
}

static void jump(void)
{
    if (runtime.settings.wanted[RECORD_TRACE_ASK])
        send_from_outside(RECORD_CALL_JUMP, 0);
}

static void end_thread(RuntimeThread *thread)
{
    if (has_missed)
        trace_report_miss(thread, MISS_IN_HANDLER);
}

RUNTIME_SOURCE(.jumping = jump, .thread_ending = end_thread, .process_ending = end_thread);
