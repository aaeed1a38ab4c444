/* Walks up to the first function whose frame is found through fp, takes the frame's size from its
 * code, and checks that its return address is there. Where the size varies, it searches upwards,
 * past the return addresses that earlier calls have left in unwritten locals. */
#include "stacks/frame_search.h"

#include "stacks/code_describer.h"
#include "unwind/frame_shape.h"

enum { MAX_FRAMES = 128, MAX_CODE_BYTES = 16 << 10, MAX_SEARCHED_BYTES = 1 << 20 };

typedef struct FrameSearch {
    AddressSpace *space;
    const StackMemory *memory;
    Unwinder unwinder;
    Registers registers;
    Backtrace trace;
    size_t depth;   /* of the function, in the trace */
    uint64_t start; /* its code, in the process */
    uint64_t end;
} FrameSearch;

typedef enum Callee { CALLEE_NONE, CALLEE_UNKNOWN, CALLEE_THIS, CALLEE_OTHER } Callee;

/* Stricter than the describer of the real walk, which would weigh a trial fp as evidence. */
static void describe_strictly(void *space, const CodeQuestion *question, CodeInfo *info)
{
    const Mapping *mapping = address_space_find(space, question->address);
    info->kind = mapping ? CODE_OPAQUE : CODE_UNMAPPED;
    if (!mapping || !mapping->image ||
        frame_editors_describe(&((AddressSpace *)space)->attachments->editors, question, true, info,
                               &(ClaimedFrame){0}))
        return;
    info->kind = CODE_OPAQUE;
    uint64_t address = question->address - mapping->bias;
    info->bias = mapping->bias;
    if (image_find_cfi(mapping->image, address, &info->cfi)) {
        info->kind = CODE_HAS_CFI;
        return;
    }
    const CodeSymbol *symbol = image_find_symbol(mapping->image, address);
    if (!symbol)
        return;
    uint8_t code[PROLOGUE_BYTES];
    size_t size = address_space_read_code(space, symbol->address + info->bias, code, sizeof code);
    info->kind = code_kind_by_prologue(code, size, address - symbol->address);
}

/* Returns how many bytes of registers CFI says are saved below fp, or -1 if it finds the frame
 * by other means. */
static int64_t saved_bytes_by_cfi(const CfiFunction *function, uint64_t address)
{
    CfiRow row;
    if (!cfi_row_at(function, address, &row) || row.cfa_expression ||
        row.cfa_register != REGISTER_FP)
        return -1;
    int64_t bytes = 0;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (row.places[i].kind == PLACE_AT_OFFSET)
            bytes = MAX(bytes, -row.places[i].operand - row.cfa_offset);
    return bytes;
}

static FrameShape study_function(FrameSearch *search, uint64_t address)
{
    const Mapping *mapping = address_space_find(search->space, address);
    if (!mapping || !mapping->image)
        return (FrameShape){0};
    address -= mapping->bias;
    CfiFunction function;
    bool has_cfi = image_find_cfi(mapping->image, address, &function);
    const CodeSymbol *symbol = has_cfi ? NULL : image_find_symbol(mapping->image, address);
    int64_t saved_bytes = has_cfi ? saved_bytes_by_cfi(&function, address) : 0;
    if (has_cfi ? saved_bytes < 0 : !symbol)
        return (FrameShape){0};
    search->start = mapping->bias + (has_cfi ? function.start : symbol->address);
    search->end = mapping->bias + (has_cfi ? function.end : symbol->end);

    uint8_t code[MAX_CODE_BYTES];
    size_t size = MIN(search->end - search->start, sizeof code);
    FrameShape shape =
        frame_shape_of(code, address_space_read_code(search->space, search->start, code, size));
    /* The cold part of a function has CFI of its own, but no prologue. */
    if (has_cfi && !shape.has_frame_pointer)
        shape = (FrameShape){.has_frame_pointer = true, .is_dynamic = true};
    shape.saved_bytes = has_cfi ? (uint64_t)saved_bytes : shape.saved_bytes;
    return shape;
}

/* Tells what was called by the instruction before a return address. */
static Callee callee_at(const FrameSearch *search, uint64_t return_address)
{
    uint8_t call[CALL_BYTES];
    if (!address_space_find(search->space, return_address) ||
        address_space_read_code(search->space, return_address - sizeof call, call, sizeof call) !=
            sizeof call ||
        !code_ends_in_call(call))
        return CALLEE_NONE;
    uint64_t target = code_call_target(call, return_address);
    if (target == search->start)
        return CALLEE_THIS;
    uint8_t code[STUB_BYTES];
    bool is_function =
        target && address_space_read_code(search->space, target, code, sizeof code) == sizeof code;
    return is_function && !code_is_stub(code) ? CALLEE_OTHER : CALLEE_UNKNOWN;
}

static bool is_in_function(const FrameSearch *search, uint64_t address)
{
    return address - search->start < search->end - search->start;
}

/* Old frames lead back into the function itself, or join the stack at the call that made it. */
static bool has_credible_callers(FrameSearch *search, Callee callee, bool must_reach_root)
{
    Backtrace *trace = &search->trace;
    WalkEnd end = unwind_walk(&search->unwinder, &search->registers, search->memory, trace);
    if (must_reach_root && end != WALK_COMPLETE && end != WALK_TOO_DEEP)
        return false;
    for (size_t i = search->depth + 1; i < trace->count; i++) {
        if (callee != CALLEE_THIS && is_in_function(search, trace->addresses[i]))
            return false;
        if (!is_in_function(search, trace->addresses[i - 1]) &&
            callee_at(search, trace->addresses[i] + 1) == CALLEE_THIS)
            return false;
    }
    return true;
}

static bool find_frame(FrameSearch *search, uint64_t sp, FrameShape shape)
{
    uint64_t size = shape.saved_bytes + shape.local_bytes;
    uint64_t first = sp + (size + FRAME_ALIGNMENT - 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT;
    search->registers.known |= REGISTER_BIT(REGISTER_FP);
    for (uint64_t fp = first; fp - first < MAX_SEARCHED_BYTES; fp += FRAME_ALIGNMENT) {
        uint64_t return_address;
        if (!stack_memory_read(search->memory, fp + sizeof fp, &return_address))
            return false;
        search->registers.value[REGISTER_FP] = fp;
        Callee callee = callee_at(search, return_address);
        bool is_expected = fp == first && !shape.is_dynamic;
        /* A call of another function is a tail call's trace, or else an old frame's. */
        if (callee == CALLEE_NONE || (callee == CALLEE_OTHER && !is_expected))
            continue;
        if ((is_expected && callee == CALLEE_THIS) ||
            has_credible_callers(search, callee, !is_expected))
            return true;
    }
    return false;
}

void frame_search_recover(AddressSpace *space, Registers *registers, const StackMemory *memory)
{
    uint64_t addresses[MAX_FRAMES];
    uint64_t slots[MAX_FRAMES];
    RuleCache *cache = code_describer_unwinder(&(CodeDescriber){.space = space}).cache;
    FrameSearch search = {space,
                          memory,
                          {cache, describe_strictly, space},
                          *registers,
                          {addresses, slots, MAX_FRAMES}};
    if (unwind_walk(&search.unwinder, registers, memory, &search.trace) != WALK_BROKEN)
        return;
    search.depth = search.trace.count - 1;
    search.trace.slots = NULL;
    uint64_t slot = slots[search.depth];
    uint64_t sp = slot ? slot + sizeof slot : registers->value[REGISTER_SP];
    FrameShape shape = study_function(&search, addresses[search.depth]);
    if (shape.has_frame_pointer && find_frame(&search, sp, shape))
        *registers = search.registers;
}
