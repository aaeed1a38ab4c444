/* Gives each place that calls a traced function a thunk, and hides the thunks from backtrace. */
#include "base/page.h"
#include "base/system_call.h"
#include "runtime/code.h"
#include "runtime/segments.h"
#include "runtime/trace/trace.h"
#include "unwind/bare_frame.h"

#include <execinfo.h>
#include <sys/mman.h>

uint16_t *trace_thunk_slots;

static uint32_t thunk_count;

DECLARE_NEXT(backtrace);

bool thunks_prepare(void)
{
    trace_thunk_slots = runtime_map(THUNK_SLOTS * sizeof *trace_thunk_slots);
    return trace_thunk_slots;
}

/* A virtual machine finds its frames by their return addresses, so those must stay as they are. Its code has no
 * CFI, even where it is in a file. A coroutine's first caller may be only a label. */
static bool is_compiled_code(uint64_t caller)
{
    struct dl_find_object object;
    LoadedSegment segment;
    CfiTable table = {0};
    CfiFunction function;
    if (_dl_find_object((void *)caller, &object) != 0 ||
        !segment_find(&object, caller - 1, &segment))
        return false;
    return code_find_cfi(caller - 1, &table, &function) ||
           code_find_cfi(caller, &table, &function) ||
           (!cfi_is_throughout(segment.size, table.function_count) && !segment_has_go(&segment));
}

static void announce(RuntimeThread *thread, size_t index)
{
    runtime_send(thread, RECORD_TRACE_THUNK, 0, &(TraceThunk){index, trace_callers[index]},
                 sizeof(TraceThunk));
}

/* Two threads may each make one for the same caller, which does no harm. */
uint64_t thunk_for(RuntimeThread *thread, uint64_t caller, CallMiss *miss)
{
    size_t at = trace_slot_of(caller);
    for (size_t number;
         (number = __atomic_load_n(&trace_thunk_slots[at % THUNK_SLOTS], __ATOMIC_ACQUIRE)); at++)
        if (trace_callers[number - 1] == caller)
            return (uintptr_t)trace_thunks + (number - 1) * THUNK_BYTES;
    *miss = is_compiled_code(caller) ? MISS_NO_THUNK : MISS_GENERATED_CALLER;
    if (*miss != MISS_NO_THUNK || __atomic_load_n(&thunk_count, __ATOMIC_RELAXED) >= THUNK_COUNT)
        return 0;
    size_t index = __atomic_fetch_add(&thunk_count, 1, __ATOMIC_RELAXED);
    if (index >= THUNK_COUNT)
        return 0;
    trace_callers[index] = caller;
    announce(thread, index);
    while (!__atomic_compare_exchange_n(&trace_thunk_slots[at++ % THUNK_SLOTS], &(uint16_t){0},
                                        (uint16_t)(index + 1), false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return (uintptr_t)trace_thunks + index * THUNK_BYTES;
}

void thunks_announce(RuntimeThread *thread)
{
    for (size_t index = 0; index < thunk_count && index < THUNK_COUNT; index++)
        announce(thread, index);
}

/* Each frame may have a thunk, and this function has one of its own. */
static __attribute__((noinline)) int backtrace_without_thunks(void **addresses, int most)
{
    enum { MOST_FRAMES = 1 << 20, OWN_FRAMES = 1, FEW_FRAMES = 256 };
    void *few[2 * FEW_FRAMES + OWN_FRAMES];
    int room = 2 * (most < MOST_FRAMES ? most : MOST_FRAMES) + OWN_FRAMES;
    size_t bytes = (size_t)room * sizeof(void *);
    long mapped = most > FEW_FRAMES ? system_call(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                    : -1;
    void **all = mapped < 0 ? few : (void **)mapped;
    int found =
        NEXT(backtrace)(all, all == few && most > FEW_FRAMES ? 2 * FEW_FRAMES + OWN_FRAMES : room);
    int count = 0;
    /* A thunk gives an address inside its caller's call, and not the one after. */
    for (int i = OWN_FRAMES; i < found && count < most; i++)
        if (!is_in_thunk((uintptr_t)all[i]))
            addresses[count++] = (char *)all[i] + is_in_thunk((uintptr_t)all[i - 1]);
    if (all != few)
        system_call(SYS_munmap, all, bytes);
    return count;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int backtrace(void **addresses, int most)
{
    return __atomic_load_n(&thunk_count, __ATOMIC_RELAXED) && most > 0
               ? backtrace_without_thunks(addresses, most)
               : NEXT(backtrace)(addresses, most);
}
