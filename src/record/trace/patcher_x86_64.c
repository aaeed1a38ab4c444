/* Finds five bytes for a jump that nothing else leads into, and tells the functions that must be left alone. */
#include "record/trace/patcher.h"

#include "record/trace/code_map_x86_64.h"
#include "record/trace/stub_writer_x86_64.h"
#include "unwind/cfi_row.h"

#include <fnmatch.h>

enum {
    SHORT_JUMP_BYTES = 132,
    MOST_FUNCTION_BYTES = 4 << 20,
    MOST_TABLE_ENTRIES = 1 << 12,
    FUNCTION_ALIGNMENT = 16
};

struct Patcher {
    const ImageTargets *targets;
    X86Decoder *decoder;
    CodeMap map;
    bool *is_marked; /* by function: the targets of its short jumps are in the map */
    GArray *listing; /* of X86Instruction: the function in hand, and the padding after it */
};

const char *patcher_problem(void)
{
    return x86_decoder_load();
}

Patcher *patcher_new(const ImageTargets *targets)
{
    Patcher patcher = {targets, x86_decoder_new(),
                       code_map_new(targets->image->binary,
                                    g_array_index(targets->chosen, TraceTarget, 0).address),
                       g_new0(bool, targets->functions->len + 1),
                       g_array_new(false, false, sizeof(X86Instruction))};
    return g_memdup2(&patcher, sizeof patcher);
}

void patcher_free(Patcher *patcher)
{
    x86_decoder_free(patcher->decoder);
    code_map_clear(&patcher->map);
    g_free(patcher->is_marked);
    g_array_unref(patcher->listing);
    g_free(patcher);
}

static const X86Instruction *listed(const Patcher *patcher, size_t index)
{
    return &g_array_index(patcher->listing, X86Instruction, index);
}

static size_t index_of(const Patcher *patcher, const CodeFunction *function)
{
    return (size_t)(function - (const CodeFunction *)(void *)patcher->targets->functions->data);
}

/* Returns false if it has met an instruction that it does not know. */
static bool list_function(Patcher *patcher, const CodeFunction *function)
{
    const CodeMap *map = &patcher->map;
    uint64_t limit = MIN(map->start + map->size, function->start + MOST_FUNCTION_BYTES);
    bool is_last = index_of(patcher, function) + 1 == patcher->targets->functions->len;
    uint64_t padded_end =
        MIN(MAX(is_last ? 0 : function[1].start, function->end), function->end + PATCH_BYTES);
    g_array_set_size(patcher->listing, 0);
    X86Instruction instruction;
    for (uint64_t at = function->start; at >= map->start && at < MIN(padded_end, limit);
         at += instruction.size) {
        if (!x86_decode(patcher->decoder, map->code + (at - map->start), limit - at, at,
                        &instruction) ||
            (at >= function->end &&
             (!instruction.is_padding || at + instruction.size > function[1].start)))
            return at >= function->end;
        g_array_append_val(patcher->listing, instruction);
    }
    return code_map_has(map, function->start) && function->end <= limit;
}

/* A switch in position-independent code has a table of distances from the table's own start. */
static void mark_cases(Patcher *patcher, const CodeFunction *function, uint64_t table)
{
    int32_t distance;
    for (size_t i = 0; i < MOST_TABLE_ENTRIES &&
                       binary_read(patcher->targets->image->binary, table + i * sizeof distance,
                                   &distance, sizeof distance) == sizeof distance;
         i++) {
        uint64_t target = table + (uint64_t)(int64_t)distance;
        if (!code_map_has(&patcher->map, target))
            return;
        if (target > function->start && target < function->end)
            code_map_mark(&patcher->map, target, IS_JUMPED_TO);
    }
}

static void mark_listing(Patcher *patcher, const CodeFunction *function)
{
    patcher->is_marked[index_of(patcher, function)] = true;
    bool has_switch = false;
    for (size_t i = 0; i < patcher->listing->len; i++)
        has_switch |= listed(patcher, i)->flow == FLOW_END && listed(patcher, i)->modrm_at;
    for (size_t i = 0; i < patcher->listing->len; i++) {
        const X86Instruction *instruction = listed(patcher, i);
        bool is_lea =
            instruction->displacement_at && instruction->bytes[instruction->modrm_at - 1] == 0x8d;
        if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP ||
            (is_lea && instruction->target != function->start &&
             instruction->target - function->start < function->end - function->start))
            code_map_mark(&patcher->map, instruction->target, IS_JUMPED_TO);
        else if (is_lea && has_switch)
            mark_cases(patcher, function, instruction->target);
    }
}

/* Code that is written by hand may jump into its neighbour. Only a byte that could be such a jump is looked into. */
static void mark_short_jumps(Patcher *patcher, const CodeFunction *own, uint64_t site)
{
    const CodeMap *map = &patcher->map;
    for (uint64_t at = site - MIN(site, SHORT_JUMP_BYTES); at < site + SHORT_JUMP_BYTES; at++) {
        if (!code_map_has(map, at) || !code_map_has(map, at + 1) ||
            (at >= own->start && at < own->end))
            continue;
        const uint8_t *code = map->code + (at - map->start);
        uint64_t target = at + 2 + (uint64_t)(int64_t)(int8_t)code[1];
        if ((code[0] != 0xeb && (code[0] & 0xf0) != 0x70) || target - site > MAX_X86_BYTES)
            continue;
        const CodeFunction *other = image_targets_function_at(patcher->targets, at);
        if (other && at < other->end && patcher->is_marked[index_of(patcher, other)])
            continue;
        if (other && at < other->end && list_function(patcher, other))
            mark_listing(patcher, other);
        else
            code_map_mark(&patcher->map, target, IS_JUMPED_TO);
    }
}

static bool matches_any(const char *name, const char *const *globs)
{
    while (*globs && fnmatch(*globs, name, 0) != 0)
        globs++;
    return *globs;
}

static bool calls_loader(const Patcher *patcher, const X86Instruction *instruction)
{
    static const char *const names[] = {"dlopen*", "dlmopen*", "dlsym*", "dlvsym*", NULL};
    const CodeSymbol *callee =
        instruction->flow == FLOW_JUMP
            ? symbolizer_symbol_at(patcher->targets->symbolizer, instruction->target)
            : NULL;
    return callee && callee->address == instruction->target && matches_any(callee->name, names);
}

/* Such a function would find a thunk there. So would the loader, if the function ends by jumping to it. */
static bool uses_return_address(const Patcher *patcher, const CfiFunction *cfi)
{
    enum { KEPT_OFFSETS = 64 };
    uint64_t cleared[KEPT_OFFSETS] = {0};
    for (size_t i = 0; i < patcher->listing->len; i++) {
        const X86Instruction *instruction = listed(patcher, i);
        if (calls_loader(patcher, instruction))
            return true;
        if (!cfi || instruction->stack_base < 0 || instruction->stack_offset < 0)
            continue;
        /* Finding a row is slow, and a slot that has once been a variable mostly stays one. */
        uint64_t key = (uint64_t)instruction->stack_offset * 32 + (uint64_t)instruction->stack_base;
        uint64_t *known = &cleared[instruction->stack_offset / 8 % KEPT_OFFSETS];
        CfiRow row;
        if (*known != key && cfi_row_at(cfi, instruction->address, &row) && !row.cfa_expression &&
            (int)row.cfa_register == instruction->stack_base &&
            instruction->stack_offset == row.cfa_offset - 8)
            return true;
        *known = key;
    }
    return false;
}

static bool begins_as_function(const CfiFunction *cfi, uint64_t address)
{
    CfiRow row;
    return !cfi->is_signal_frame && cfi_row_at(cfi, address, &row) && !row.cfa_expression &&
           row.cfa_register == REGISTER_SP && row.cfa_offset == 8 &&
           row.places[REGISTER_RETURN].kind == PLACE_AT_OFFSET &&
           row.places[REGISTER_RETURN].operand == -8;
}

static PatchProblem check_function(const Patcher *patcher, const CodeFunction *function)
{
    /* These play with the stack, or with the return address. */
    static const char *const unusual[] = {
        "vfork",        "__vfork",        "clone",      "__clone*",    "*setjmp*",
        "*longjmp*",    "getcontext",     "setcontext", "swapcontext", "_Unwind_*",
        "__morestack*", "__x86_*_thunk*", "*mcount",    "__fentry__",  "*probestack*",
        "backtrace",    "__backtrace",    "_start",     NULL};
    CfiFunction cfi;
    bool has_cfi = image_find_cfi(patcher->targets->image, function->start, &cfi);
    unsigned marks = code_map_marks(&patcher->map, function->start);
    /* With no name, only its callers tell it from the cold part of another. */
    if (!function->symbol &&
        (!has_cfi || !begins_as_function(&cfi, function->start) ||
         (!(marks & IS_CALLED) && (marks & IS_JUMPED_TO || function->start % FUNCTION_ALIGNMENT))))
        return PATCH_NO_FUNCTION;
    if (function->symbol && function->symbol->is_resolver)
        return PATCH_RESOLVER;
    if ((has_cfi && !begins_as_function(&cfi, function->start)) ||
        (function->symbol && matches_any(function->symbol->name, unusual)))
        return PATCH_ODD_FRAME;
    return uses_return_address(patcher, has_cfi ? &cfi : NULL) ? PATCH_KNOWS_CALLER : PATCH_FITS;
}

/* Takes instructions from `first` on until the jump fits, and past `through`. `end` gets the index after the last. */
static PatchProblem fit_window(const Patcher *patcher, size_t first, size_t through,
                               unsigned barring_marks, size_t *end)
{
    uint64_t site = listed(patcher, first)->address;
    bool has_ended = false;
    for (*end = first;
         *end <= through ||
         listed(patcher, *end - 1)->address + listed(patcher, *end - 1)->size < site + PATCH_BYTES;
         ++*end) {
        if (*end == patcher->listing->len)
            return PATCH_TOO_SHORT;
        const X86Instruction *next = listed(patcher, *end);
        unsigned marks = code_map_marks(&patcher->map, next->address);
        if (marks & IS_PATCHED)
            return PATCH_CROWDED;
        if ((*end > first && marks & barring_marks) ||
            (has_ended && (!next->is_padding || *end <= through)))
            return PATCH_JUMPED_INTO;
        bool is_call = next->flow == FLOW_CALL || next->flow == FLOW_INDIRECT_CALL;
        if (!has_ended &&
            (!next->is_movable ||
             (is_call && (next->address + next->size < site + PATCH_BYTES || *end < through))))
            return PATCH_UNMOVABLE;
        has_ended |= next->flow == FLOW_JUMP || next->flow == FLOW_END;
    }
    return PATCH_FITS;
}

static bool is_branch_mark(const X86Instruction *instruction)
{
    return instruction->size == 4 && memcmp(instruction->bytes, "\xf3\x0f\x1e\xfa", 4) == 0;
}

/* A probe's jump may begin before it. A table has no case in a function's first bytes, but data may look so. */
static PatchProblem find_window(const Patcher *patcher, const TraceTarget *target, size_t *first,
                                size_t *at, size_t *end)
{
    for (*at = 0; *at < patcher->listing->len && listed(patcher, *at)->address != target->address;)
        ++*at;
    if (*at == patcher->listing->len)
        return PATCH_UNMOVABLE;
    *at += *at + 1 < patcher->listing->len && is_branch_mark(listed(patcher, *at));
    unsigned barring_marks = IS_CALLED | IS_JUMPED_TO | (target->note ? IS_POINTED_TO : 0);
    PatchProblem problem = fit_window(patcher, *first = *at, *at, barring_marks, end);
    while (problem && target->note && *first && *at - *first < PATCH_BYTES &&
           !is_branch_mark(listed(patcher, *first - 1)))
        if (!fit_window(patcher, --*first, *at, barring_marks, end))
            return PATCH_FITS;
    return problem;
}

/* A jump that comes soon after a pop has left the frame, and so is a tail call. */
static bool loops_to_start(const Patcher *patcher)
{
    enum { EPILOGUE_BYTES = 32 };
    uint64_t epilogue_end = 0;
    for (size_t i = 0; i < patcher->listing->len; i++) {
        const X86Instruction *next = listed(patcher, i);
        bool is_pop = next->size == 1U + (next->bytes[0] == 0x41) &&
                      (next->bytes[next->size - 1] & 0xf8) == 0x58;
        if ((next->flow == FLOW_JUMP || next->flow == FLOW_BRANCH) &&
            next->target - listed(patcher, 0)->address < PATCH_BYTES &&
            next->address >= epilogue_end)
            return true;
        if (is_pop || next->flow != FLOW_ON)
            epilogue_end = is_pop ? next->address + EPILOGUE_BYTES : 0;
    }
    return false;
}

PatchProblem patcher_make_stub(Patcher *patcher, const TraceTarget *target, size_t index,
                               Stub *stub)
{
    const CodeFunction *function = image_targets_function_at(patcher->targets, target->address);
    if (!function || target->address >= function->end)
        return PATCH_UNMOVABLE;
    mark_short_jumps(patcher, function, target->address);
    bool is_whole = list_function(patcher, function);
    /* Past the reach of a short jump, the map has all that could lead to the function's start. */
    if (!is_whole && (target->note || !patcher->listing->len ||
                      listed(patcher, patcher->listing->len - 1)->address <
                          function->start + SHORT_JUMP_BYTES + MAX_X86_BYTES))
        return function->symbol || target->note ? PATCH_UNMOVABLE : PATCH_NO_FUNCTION;
    mark_listing(patcher, function);
    size_t first, at, end;
    PatchProblem problem =
        target->role < ROLE_PROBE ? check_function(patcher, function) : PATCH_FITS;
    if (problem || (problem = find_window(patcher, target, &first, &at, &end)))
        return function->symbol || target->note || function->start % FUNCTION_ALIGNMENT == 0
                   ? problem
                   : PATCH_NO_FUNCTION;
    *stub = (Stub){target->role < ROLE_PROBE && loops_to_start(patcher) ? ZONE_HAS_LOOP : 0,
                   (uint8_t)target->role};
    if (listed(patcher, first)->address > INT32_MAX ||
        !stub_write(stub, index, listed(patcher, first), end - first, at - first))
        return PATCH_UNMOVABLE;
    memcpy(stub->original, patcher->map.code + (stub->site - patcher->map.start), PATCH_BYTES);
    for (size_t i = first; i < end; i++)
        code_map_mark(&patcher->map, listed(patcher, i)->address, IS_PATCHED);
    return PATCH_FITS;
}
