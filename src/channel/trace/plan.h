/* How the recorder tells the runtime to patch one image, and the records of traced calls.
 *
 * A plan is a System V segment: a header, its stubs, and its probes. The runtime copies it to within reach of the
 * image, and writes a jump to each stub over the stub's site. The stub calls the runtime, and then runs the
 * instructions that the jump has taken the place of.
 *
 * A traced function returns to a thunk, which calls the runtime and goes on to the caller. Each place that calls
 * has its own thunk, so the way back needs no state of the thread's, and any unwinder can follow it. */
#pragma once

#include "unwind/walk.h"

enum {
    PATCH_BYTES = 5,
    STUB_CODE_BYTES = 100,
    MAX_STUB_FIXUPS = 8,
    MAX_STUB_STEPS = 14,
    MAX_PROBE_ARGUMENTS = 12,
    MAX_PROBE_TEXT_BYTES = 512,
    THUNK_COUNT = 1 << 15,
    THUNK_BYTES = 32,
};

typedef enum StubRole {
    ROLE_FUNCTION,
    ROLE_PART, /* of a function that the compiler has split, so its first half may be the caller */
    ROLE_PROBE,
    ROLE_ZONE_START, /* these two are probes too */
    ROLE_ZONE_END,
    ROLE_LOADER, /* where the loader tells a debugger of its libraries */
} StubRole;

/* From this offset in the code on, the frame is as it is at the original instruction. */
typedef struct StubStep {
    uint8_t offset;
    uint8_t original;     /* from the site */
    uint8_t pushed_words; /* but for these */
} StubStep;

/* Addresses are those of the file. */
typedef struct Stub {
    _Alignas(64) uint32_t zone; /* the id of its name in the recording, or 0 */
    uint8_t role;
    uint8_t code[STUB_CODE_BYTES];
    uint8_t original[PATCH_BYTES];
    uint8_t fixup_count;
    uint8_t step_count;
    uint8_t fixups
        [MAX_STUB_FIXUPS]; /* displacements in the code, right if the plan were at address 0 of the file */
    StubStep steps[MAX_STUB_STEPS];
    uint32_t probe; /* its index */
    uint64_t site;
    uint64_t return_address; /* of a call that has been moved; the runtime makes it a live one */
} Stub;

/* Registers have the numbers that instructions give them. */
enum { PROBE_REGISTERS = 16, NO_PROBE_REGISTER = PROBE_REGISTERS, PROBE_SP = 4 };

/* Its value is base + index * scale + number, or what memory has there. */
typedef struct ProbeArgument {
    int64_t number;
    uint8_t base;
    uint8_t index;
    uint8_t scale;
    uint8_t bytes;
    uint8_t shift; /* in bits, as for %ah */
    bool is_signed;
    bool is_in_memory;
    bool is_text;
} ProbeArgument;

typedef struct Probe {
    uint64_t semaphore; /* a counter that the program tests first; or 0 */
    uint32_t event;     /* the recorder's number for its table */
    uint32_t argument_count;
    ProbeArgument arguments[MAX_PROBE_ARGUMENTS];
} Probe;

typedef struct Plan {
    _Alignas(64) uint64_t enter; /* the runtime puts here what the stubs call */
    uint64_t probe;
    uint64_t bytes;
    uint64_t code_start; /* the pages that the sites are in */
    uint64_t code_end;
    uint64_t image_start;
    uint64_t image_end;
    uint32_t stub_count;
    uint32_t probe_count;
    Stub stubs[];
} Plan;

static inline const Probe *plan_probes(const Plan *plan)
{
    return (const Probe *)(const void *)(plan->stubs + plan->stub_count);
}

/* A plan in a process. */
typedef struct PlacedPlan {
    const Plan *plan; /* the reader's own copy; NULL once it is gone */
    uint64_t address;
    uint64_t bias; /* of its image */
} PlacedPlan;

/* Returns NULL unless the address is in one of its stubs. */
static inline const Stub *plan_stub_at(const PlacedPlan *placed, uint64_t address)
{
    uint64_t index = (address - placed->address - sizeof(Plan)) / sizeof(Stub);
    return placed->plan && index < placed->plan->stub_count ? &placed->plan->stubs[index] : NULL;
}

/* RECORD_TRACE_ASK. The answer is 1 for no plan, or 2 more than the id of its segment. */
typedef struct TraceAsk {
    uint64_t bias;
    uint32_t is_first; /* since the process's mappings last changed */
    uint32_t is_late;  /* the program is running */
} TraceAsk;

typedef enum PlacingOutcome {
    PLAN_PLACED,
    PLAN_REMOVED,
    PLAN_UNREADABLE,
    PLAN_NO_ROOM,
    PLAN_UNWRITABLE,
    PLAN_SHADOW_STACK,
    PLAN_OUTCOME_COUNT,
} PlacingOutcome;

/* RECORD_TRACE_PLACED */
typedef struct TracePlacement {
    uint64_t address;
    uint64_t bias;
    uint64_t thunks; /* the address of the first */
    int32_t segment;
    uint32_t outcome;
    uint32_t changed_sites; /* which were left alone, as they no longer have the file's code */
    uint32_t is_awaited;    /* so that no sample of a stub comes before it */
} TracePlacement;

/* RECORD_TRACE_THUNK */
typedef struct TraceThunk {
    uint64_t index;
    uint64_t caller;
} TraceThunk;

/* RECORD_TRACE_MISS has one of these as a word. */
typedef enum CallMiss {
    MISS_GENERATED_CALLER,
    MISS_NO_THUNK,
    MISS_IN_HANDLER,
    CALL_MISS_COUNT
} CallMiss;

/* RECORD_TRACE_PROBE has the event's number as a word, a word for each argument, and then each text. */

/* The low bits of a call's place. */
enum { CALL_IS_TAIL = 1, CALL_IS_ON_OWN_STACK = 2, CALL_IS_PART = 4, CALL_FLAGS = 7 };

/* In the zone of a stub and of its calls: the function has a loop that begins at its first instruction. */
#define ZONE_HAS_LOOP (1U << 31)

/* For each RECORD_CALL_ kind. */
typedef struct CallRecord {
    uint32_t zone;
    uint32_t place; /* the low half of the address of its return address */
} CallRecord;
