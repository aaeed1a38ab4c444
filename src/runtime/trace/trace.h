/* What the files of the function tracer share. See channel/trace/plan.h. */
#pragma once

#include "channel/trace/plan.h"
#include "runtime/runtime.h"

#include <signal.h>

/* For the code that runs in the middle of the program's, whose vector registers are live. It may call only what
 * is compiled so too, or else through trace_call_aside. */
#if defined(__x86_64__)
#define KEEPS_VECTORS __attribute__((target("general-regs-only")))
#else
#define KEEPS_VECTORS
#endif

/* The machine's part. Each stub calls one of the first two. */
extern RUNTIME_HIDDEN const char trace_enter_code[], trace_probe_code[], trace_thunks[];
extern RUNTIME_HIDDEN uint64_t trace_callers[THUNK_COUNT]; /* where each thunk goes on */

/* Calls a function, and keeps every vector and x87 register. */
RUNTIME_HIDDEN uint64_t trace_call_aside(uint64_t first, uint64_t second,
                                         uint64_t (*function)(uint64_t, uint64_t));

/* As sigaltstack, and keeps those registers too. */
RUNTIME_HIDDEN void trace_read_signal_stack(stack_t *stack);

/* Returns why nothing can be traced in this process, or else PLAN_PLACED. */
PlacingOutcome trace_machine_prepare(void);

/* Writes a jump, and calls no library function, which might be the one that is half patched. */
void trace_write_jump(uint64_t site, uint64_t target);

/* What the machine's part calls. `slot` holds the return address. The first gives the address at which the stub
 * is to go on. `registers` are by their numbers. */
RUNTIME_HIDDEN uint64_t trace_enter(const uint64_t *slot, uint64_t stub_return);
RUNTIME_HIDDEN void trace_leave(const uint64_t *slot);
RUNTIME_HIDDEN uint64_t trace_probe(uint64_t registers, uint64_t stub_return);
RUNTIME_HIDDEN int trace_personality(int version, int actions);

/* thunks.c */
enum { THUNK_SLOTS = 4 * THUNK_COUNT };
extern RUNTIME_HIDDEN uint16_t
    *trace_thunk_slots; /* 1 more than an index, by the hash of its caller */

static inline __attribute__((always_inline)) KEEPS_VECTORS size_t trace_slot_of(uint64_t caller)
{
    return (caller * 0x9e3779b97f4a7c15ULL >> 40) % THUNK_SLOTS;
}

bool thunks_prepare(void);

/* Returns the address of the caller's thunk, or 0 with the reason. */
uint64_t thunk_for(RuntimeThread *thread, uint64_t caller, CallMiss *miss);

/* For the child of a fork, whose recorder knows none of them. */
void thunks_announce(RuntimeThread *thread);

static inline __attribute__((always_inline)) KEEPS_VECTORS bool is_in_thunk(uint64_t address)
{
    return address - (uintptr_t)trace_thunks < (uint64_t)THUNK_COUNT * THUNK_BYTES;
}

/* patches.c */

/* Returns the plan whose stubs hold an address, or NULL. */
const PlacedPlan *patches_plan_at(uint64_t address);

/* Patches the objects that are new, and forgets those that are gone. Only one thread at a time, as the loader's
 * lock ensures. */
void patches_update(RuntimeThread *thread);

/* calls.c */
void trace_send_call(RuntimeThread *thread, RecordKind kind, uint32_t zone, uint64_t sp);
void trace_report_miss(RuntimeThread *thread, CallMiss miss);
