/* Times walks of its own 12-frame stack by kymo's unwinder and by libunwind, in turns.
 * Prints a line for each round: nanoseconds a walk for kymo, then for libunwind. */
#include "base/clock.h"
#include "unwind/walk.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 12, CAPACITY = 128, WALKS = 200000, ROUNDS = 21, STACK_BYTES = 1 << 20 };

#define NOINLINE __attribute__((noinline))

static RuleCache cache;
static uint64_t addresses[CAPACITY];
static Backtrace trace = {addresses, .capacity = CAPACITY};
static void *peer_addresses[CAPACITY];

static void describe(void *context, const CodeQuestion *question, CodeInfo *info)
{
    CfiTable *table = context;
    struct dl_find_object object;
    info->kind = CODE_UNMAPPED;
    if (_dl_find_object((void *)question->address, &object) != 0)
        return;
    const uint8_t *header = object.dlfo_eh_frame;
    const uint8_t *end = object.dlfo_map_end;
    if (!cfi_table_use_header(table, header, (size_t)(end - header), (uintptr_t)header))
        return;
    table->bytes = (const uint8_t *)table->address;
    table->size = (size_t)(end - table->bytes);
    info->bias = 0;
    info->kind = cfi_table_find(table, question->address, &info->cfi) ? CODE_HAS_CFI : CODE_OPAQUE;
}

static NOINLINE size_t walk_with_kymo(void)
{
    static CfiTable table;
    static const Unwinder unwinder = {&cache, describe, &table};
    Registers registers;
    registers_capture(&registers);
    uint64_t sp = registers.value[REGISTER_SP];
    StackMemory memory = {sp, STACK_BYTES, (const uint8_t *)sp};
    return unwind_walk(&unwinder, &registers, &memory, &trace) == WALK_COMPLETE ? trace.count : 0;
}

static NOINLINE size_t walk_with_libunwind(void)
{
    return (size_t)unw_backtrace(peer_addresses, CAPACITY);
}

static NOINLINE double time_walks(size_t (*walk)(void))
{
    uint64_t start = clock_now_ns();
    for (int i = 0; i < WALKS; i++) {
        size_t count = walk();
        if (count != FRAMES) {
            fprintf(stderr, "walked %zu frames, not %d\n", count, FRAMES);
            exit(1);
        }
    }
    return (double)(clock_now_ns() - start) / WALKS;
}

static NOINLINE int run_rounds(void)
{
    static size_t (*volatile const walks[])(void) = {walk_with_kymo, walk_with_libunwind};
    for (int round = 0; round < ROUNDS; round++) {
        double own_ns = time_walks(walks[0]);
        printf("%.2f %.2f\n", own_ns, time_walks(walks[1]));
    }
    /* The first three frames are where the two walks were called from. */
    for (size_t i = 3; i < FRAMES; i++)
        if (addresses[i] + 1 != (uintptr_t)peer_addresses[i])
            return 1;
    return 0;
}

/* Five distinct callers, with frames of different sizes. */
#define CALLER(name, callee, bytes) \
    static NOINLINE int name(void)  \
    {                               \
        volatile char room[bytes];  \
        room[0] = 0;                \
        int status = callee();      \
        return status + room[0];    \
    }
CALLER(fifth, run_rounds, 24)
CALLER(fourth, fifth, 200)
CALLER(third, fourth, 56)
CALLER(second, third, 1000)
CALLER(first, second, 8)

int main(void)
{
    return first() ? EXIT_FAILURE : EXIT_SUCCESS;
}
