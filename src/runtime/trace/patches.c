/* Asks the recorder for a plan for each loaded object, and applies it before any of the object's code runs. */
#include "base/page.h"
#include "base/system_call.h"
#include "channel/trace/frames.h"
#include "runtime/exports.h"
#include "runtime/trace/trace.h"

#include <sys/mman.h>
#include <sys/shm.h>

enum { MAX_OBJECTS = 4096, MAX_PLANS = 1024 };

#define REACH_BYTES (2000ULL << 20)
#define SEARCH_STEP_BYTES (4ULL << 20)

typedef struct KnownObject {
    const struct link_map *object; /* NULL for a free entry */
    const void *dynamic;
    int plan; /* 1 more than its index, or 0 */
    bool is_present;
} KnownObject;

typedef struct Patches {
    size_t object_count;
    size_t plan_count;
    bool has_begun;
    KnownObject objects[MAX_OBJECTS];
    PlacedPlan plans[MAX_PLANS];
    int segments[MAX_PLANS];
} Patches;

static Patches *patches;
static PlacingOutcome machine_problem;

const PlacedPlan *patches_plan_at(uint64_t address)
{
    for (size_t i = 0; i < __atomic_load_n(&patches->plan_count, __ATOMIC_ACQUIRE); i++)
        if (address >= patches->plans[i].address && plan_stub_at(&patches->plans[i], address))
            return &patches->plans[i];
    return NULL;
}

static bool describe(void *process, const CodeQuestion *question, CodeInfo *info)
{
    (void)process;
    if (is_in_thunk(question->address))
        return trace_describe_thunk(
            trace_callers[(question->address - (uintptr_t)trace_thunks) / THUNK_BYTES], question,
            info);
    const PlacedPlan *placed = patches_plan_at(question->address);
    return placed && trace_describe_stub(placed, question, info);
}

static bool is_own_code(const void *process, uint64_t address)
{
    (void)process;
    return is_in_thunk(address) || patches_plan_at(address);
}

static bool edit(void *process, StackWalk *walk)
{
    raw_stack_drop(&walk->stack, is_own_code, process);
    return false;
}

static Plan *try_map(const Plan *plan, uint64_t bias, uint64_t hint)
{
    long address =
        system_call(SYS_mmap, hint, plan->bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | (hint ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    if (address < 0)
        return NULL;
    uint64_t start = (uint64_t)address;
    if (start + plan->bytes < bias + plan->image_start + REACH_BYTES &&
        start + REACH_BYTES > bias + plan->image_end)
        return (Plan *)address;
    system_call(SYS_munmap, address, plan->bytes);
    return NULL;
}

/* The heap grows upwards from the program, so a place above it is the last choice, and as far off as can be. */
static Plan *map_in_reach(const Plan *plan, uint64_t bias)
{
    uint64_t start = (bias + plan->image_start) & -(uint64_t)PAGE_BYTES;
    uint64_t bytes = (plan->bytes + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES;
    Plan *copy = try_map(plan, bias, 0);
    for (uint64_t gap = bytes; !copy && gap < REACH_BYTES && gap < start; gap += SEARCH_STEP_BYTES)
        copy = try_map(plan, bias, start - gap);
    for (uint64_t gap = REACH_BYTES - bytes - PAGE_BYTES; !copy && gap > SEARCH_STEP_BYTES;
         gap -= SEARCH_STEP_BYTES)
        copy = try_map(plan, bias, start + gap);
    return copy;
}

static void relocate(Plan *plan, uint64_t bias)
{
    plan->enter = (uintptr_t)trace_enter_code;
    plan->probe = (uintptr_t)trace_probe_code;
    for (Stub *stub = plan->stubs; stub < plan->stubs + plan->stub_count; stub++) {
        stub->return_address += bias;
        for (size_t i = 0; i < stub->fixup_count; i++) {
            uint32_t displacement;
            memcpy(&displacement, stub->code + stub->fixups[i], sizeof displacement);
            displacement += (uint32_t)(bias - (uintptr_t)plan);
            memcpy(stub->code + stub->fixups[i], &displacement, sizeof displacement);
        }
    }
}

/* A debugger or another tool may have been there first. */
static bool is_as_in_file(const Stub *stub, uint64_t bias)
{
    const volatile uint8_t *code = (const uint8_t *)(bias + stub->site);
    for (size_t i = 0; i < PATCH_BYTES; i++)
        if (code[i] != stub->original[i])
            return false;
    return true;
}

static uint32_t write_jumps(const Plan *plan, uint64_t bias)
{
    uint32_t changed_sites = 0;
    for (const Stub *stub = plan->stubs; stub < plan->stubs + plan->stub_count; stub++) {
        if (!is_as_in_file(stub, bias)) {
            changed_sites++;
            continue;
        }
        trace_write_jump(bias + stub->site, (uintptr_t)stub->code);
        bool is_probe = stub->role >= ROLE_PROBE && stub->role != ROLE_LOADER;
        if (is_probe && plan_probes(plan)[stub->probe].semaphore)
            ++*(uint16_t *)(bias + plan_probes(plan)[stub->probe].semaphore);
    }
    return changed_sites;
}

static void announce(RuntimeThread *thread, size_t index, PlacingOutcome outcome,
                     uint32_t changed_sites)
{
    const PlacedPlan *placed = &patches->plans[index];
    TracePlacement *placement = runtime_reserve(thread, RECORD_TRACE_PLACED, 0, sizeof *placement);
    if (!placement)
        return;
    /* The loader's stub is in every process, and seldom runs. */
    bool is_awaited = outcome == PLAN_PLACED && placed->plan->stubs[0].role != ROLE_LOADER;
    *placement = (TracePlacement){
        placed->address, placed->bias, (uintptr_t)trace_thunks, patches->segments[index], outcome,
        changed_sites,   is_awaited};
    if (is_awaited)
        ring_commit_and_await(&thread->hooks.writer);
    else
        runtime_commit(thread);
}

/* The code stays executable throughout. A system that forbids that refuses before anything has changed. */
static PlacingOutcome apply(const Plan *shared, PlacedPlan *placed, uint32_t *changed_sites)
{
    Plan *plan = map_in_reach(shared, placed->bias);
    if (!plan)
        return PLAN_NO_ROOM;
    memcpy(plan, shared, shared->bytes);
    relocate(plan, placed->bias);
    uint64_t code = placed->bias + plan->code_start;
    uint64_t code_bytes = plan->code_end - plan->code_start;
    if (system_call(SYS_mprotect, plan, plan->bytes, PROT_READ | PROT_EXEC) != 0 ||
        system_call(SYS_mprotect, code, code_bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        system_call(SYS_munmap, plan, plan->bytes);
        return PLAN_UNWRITABLE;
    }
    placed->address = (uintptr_t)plan;
    __atomic_store_n(&placed->plan, plan, __ATOMIC_RELEASE);
    *changed_sites = write_jumps(plan, placed->bias);
    system_call(SYS_mprotect, code, code_bytes, PROT_READ | PROT_EXEC);
    return PLAN_PLACED;
}

/* Returns 1 more than the index of the plan, or 0. */
static int ask_and_apply(RuntimeThread *thread, uint64_t bias, bool is_first)
{
    size_t index = 0;
    while (index < patches->plan_count && patches->plans[index].plan)
        index++;
    TraceAsk *ask =
        index < MAX_PLANS ? runtime_reserve(thread, RECORD_TRACE_ASK, 0, sizeof *ask) : NULL;
    if (!ask)
        return 0;
    *ask = (TraceAsk){bias, is_first, patches->has_begun};
    uint32_t answer = ring_commit_and_await(&thread->hooks.writer);
    if (answer < 2)
        return 0;
    patches->segments[index] = (int)(answer - 2);
    patches->plans[index] = (PlacedPlan){.bias = bias};
    if (index == patches->plan_count)
        __atomic_store_n(&patches->plan_count, index + 1, __ATOMIC_RELEASE);
    long shared = system_call(SYS_shmat, patches->segments[index], NULL, SHM_RDONLY);
    uint32_t changed_sites = 0;
    PlacingOutcome outcome =
        machine_problem ? machine_problem
        : shared < 0    ? PLAN_UNREADABLE
                        : apply((const Plan *)shared, &patches->plans[index], &changed_sites);
    if (shared >= 0)
        system_call(SYS_shmdt, shared);
    announce(thread, index, outcome, changed_sites);
    return outcome == PLAN_PLACED ? (int)index + 1 : 0;
}

static KnownObject *find_object(const struct link_map *object)
{
    for (KnownObject *known = patches->objects; known < patches->objects + patches->object_count;
         known++)
        if (known->object == object && (!object || known->dynamic == object->l_ld))
            return known;
    return NULL;
}

/* Its memory stays, with only the header in use, since a walk in another thread may be reading that. */
static void forget(RuntimeThread *thread, KnownObject *known)
{
    if (known->plan) {
        PlacedPlan *placed = &patches->plans[known->plan - 1];
        uint64_t bytes = placed->plan->bytes;
        announce(thread, (size_t)known->plan - 1, PLAN_REMOVED, 0);
        __atomic_store_n(&placed->plan, NULL, __ATOMIC_RELEASE);
        if (bytes > PAGE_BYTES)
            system_call(SYS_munmap, placed->address + PAGE_BYTES, bytes - PAGE_BYTES);
    }
    *known = (KnownObject){0};
}

void patches_update(RuntimeThread *thread)
{
    const struct link_map *first = runtime_object();
    while (first->l_prev)
        first = first->l_prev;
    for (const struct link_map *object = first; object; object = object->l_next)
        if (find_object(object))
            find_object(object)->is_present = true;
    for (KnownObject *known = patches->objects; known < patches->objects + patches->object_count;
         known++) {
        if (!known->is_present)
            forget(thread, known);
        known->is_present = false;
    }
    bool is_first = true;
    for (const struct link_map *object = first; object; object = object->l_next) {
        if (find_object(object) || object == runtime_object())
            continue;
        KnownObject *known = find_object(NULL);
        if (!known && patches->object_count == MAX_OBJECTS)
            return;
        known = known ? known : &patches->objects[patches->object_count++];
        *known =
            (KnownObject){object, object->l_ld, ask_and_apply(thread, object->l_addr, is_first)};
        is_first = false;
    }
}

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    static const FrameEditor editor = {.describe = describe, .edit = edit};
    if (is_fork && patches) {
        for (size_t i = 0; i < patches->plan_count; i++)
            if (patches->plans[i].plan)
                announce(thread, i, PLAN_PLACED, 0);
        thunks_announce(thread);
    }
    /* A program that has loaded the runtime by itself may be running its code in other threads. */
    if (is_fork || !runtime_wants(RECORD_TRACE_ASK) || !exports_are_in_front())
        return;
    machine_problem = trace_machine_prepare();
    patches = thunks_prepare() ? runtime_map(sizeof *patches) : NULL;
    if (!patches) {
        __atomic_fetch_add(&runtime.channel->unseen_threads, 1, __ATOMIC_RELAXED);
        return;
    }
    stack_add_editor(&editor, NULL);
    patches_update(thread);
    patches->has_begun = true;
}

RUNTIME_SOURCE(.process_began = begin_process);
