/* The general step from a frame to its caller: compact rule, full CFI or frame pointer. */
#include "unwind/step.h"

#include "unwind/expression.h"

/* sp only rises, except from one stack to another. The limit ends walks that go in circles. */
enum { MAX_STACK_SWITCHES = 32 };

/* No frame of a frame-pointer chain is taken to be larger. */
enum { MAX_UNDESCRIBED_FRAME_BYTES = 8 << 20 };

static Step enter_caller(Walk *walk, const Registers *caller, uint64_t slot, bool is_interrupted)
{
    Backtrace *trace = walk->trace;
    uint64_t pc = caller->value[REGISTER_PC];
    if (pc == 0 && !is_interrupted)
        return STEP_COMPLETE;
    if (caller->value[REGISTER_SP] <= walk->registers.value[REGISTER_SP] &&
        ++walk->stack_switches > MAX_STACK_SWITCHES)
        return STEP_BROKEN;
    if (trace->count == trace->capacity)
        return STEP_TOO_DEEP;
    if (trace->slots)
        trace->slots[trace->count] = slot;
    trace->addresses[trace->count++] = is_interrupted ? pc : pc - 1;
    trace->crosses_signal |= is_interrupted;
    walk->registers = *caller;
    walk->is_interrupted = is_interrupted;
    walk->has_low_sp = false;
    /* The link register was overwritten by the call. */
    if (HAS_LINK_REGISTER && !is_interrupted)
        walk->registers.known &= ~REGISTER_BIT(REGISTER_RETURN);
    return STEP_OK;
}

static Step step_by_rule(Walk *walk, Rule rule)
{
    if (rule_kind(rule) == RULE_OUTERMOST)
        return STEP_COMPLETE;
    bool is_from_sp = rule_kind(rule) == RULE_FROM_SP;
    uint64_t cfa;
    if (!registers_get(&walk->registers,
                       is_from_sp && !walk->has_low_sp ? REGISTER_SP : REGISTER_FP, &cfa))
        return STEP_NEEDS_REGISTER;
    /* In a chain of frame pointers, fp points at where the caller's was saved. */
    cfa += is_from_sp && walk->has_low_sp ? rule_fp_depth(rule) : rule_size(rule);

    Registers caller = walk->registers;
    caller.known &=
        REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_FP);
    caller.value[REGISTER_SP] = cfa;
    uint64_t slot = rule_return_slot(rule, cfa);
    if (!stack_memory_read(walk->memory, slot, &caller.value[REGISTER_PC]))
        return STEP_OUT_OF_MEMORY;
    caller.value[REGISTER_PC] = plain_return_address(caller.value[REGISTER_PC]);
    if (rule_fp_depth(rule)) {
        if (!stack_memory_read(walk->memory, cfa - rule_fp_depth(rule), &caller.value[REGISTER_FP]))
            return STEP_OUT_OF_MEMORY;
        caller.known |= REGISTER_BIT(REGISTER_FP);
    }
    return enter_caller(walk, &caller, slot, false);
}

static Step step_by_frame_pointer(Walk *walk)
{
    uint64_t fp;
    if (!registers_get(&walk->registers, REGISTER_FP, &fp))
        return STEP_NEEDS_REGISTER;
    if (fp % 8 || fp - walk->registers.value[REGISTER_SP] > MAX_UNDESCRIBED_FRAME_BYTES)
        return STEP_BROKEN;
    /* Only CFI can vouch that a return address of 0 is the end, and not a stray fp. */
    Step step = step_by_rule(walk, rule_make(RULE_FROM_FP, 16, 16));
    walk->has_low_sp = HAS_LINK_REGISTER;
    return step == STEP_COMPLETE ? STEP_BROKEN : step;
}

static Step step_in_prologue(Walk *walk, bool has_pushed)
{
    if (!HAS_LINK_REGISTER)
        return step_by_rule(walk, has_pushed ? rule_make(RULE_FROM_SP, 16, 16)
                                             : rule_make(RULE_FROM_SP, 8, 0));
    Registers caller = walk->registers;
    uint64_t link;
    if (!registers_get(&caller, REGISTER_RETURN, &link))
        return STEP_BROKEN;
    caller.value[REGISTER_PC] = plain_return_address(link);
    Step step = enter_caller(walk, &caller, 0, false);
    walk->has_low_sp = has_pushed;
    return step;
}

static Step step_over_signal(Walk *walk, uint64_t *address)
{
    *address = walk->registers.value[REGISTER_PC];
    Registers caller = {.known = REGISTERS_ALL};
    uint64_t first = walk->registers.value[REGISTER_SP] + SIGNAL_REGISTERS_OFFSET;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (!stack_memory_read(walk->memory, first + 8 * signal_register_index(i),
                               &caller.value[i]))
            return STEP_OUT_OF_MEMORY;
    return enter_caller(walk, &caller, first + 8 * signal_register_index(REGISTER_PC), true);
}

static Step step_to(Walk *walk, CallerFrame frame)
{
    Registers caller = {.known = REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_SP) |
                                 (frame.fp ? REGISTER_BIT(REGISTER_FP) : 0)};
    caller.value[REGISTER_FP] = frame.fp;
    if (frame.keeps_registers)
        caller = walk->registers;
    caller.value[REGISTER_PC] = frame.pc;
    caller.value[REGISTER_SP] = frame.sp;
    /* Such a frame may take no room, and a stack may have any number of them. */
    walk->stack_switches -= frame.keeps_registers && frame.sp == walk->registers.value[REGISTER_SP];
    return frame.pc ? enter_caller(walk, &caller, frame.slot, frame.is_interrupted) : STEP_BROKEN;
}

static Evaluation evaluate(const Walk *walk, const CfiTable *table, int32_t expression,
                           const uint64_t *pushed, uint64_t *result)
{
    return expression_evaluate(cfi_row_expression(table, expression), table->is_i386,
                               &walk->registers, walk->memory, pushed, result);
}

static Evaluation read_register(const Walk *walk, uint64_t number, uint64_t *value)
{
    return registers_get(&walk->registers, number, value) ? EVALUATION_OK
                                                          : EVALUATION_NEEDS_REGISTER;
}

/* Gets the caller's value of one register. `slot` gets where it was saved, if in memory. */
static Evaluation recover(const Walk *walk, const CfiTable *table, CfiPlace place, unsigned number,
                          uint64_t cfa, uint64_t *value, uint64_t *slot)
{
    Evaluation status = EVALUATION_OK;
    switch (place.kind) {
    case PLACE_UNCHANGED:
        return number == REGISTER_PC ? EVALUATION_MALFORMED : read_register(walk, number, value);
    case PLACE_UNDEFINED:
        return EVALUATION_MALFORMED;
    case PLACE_IN_REGISTER:
        return read_register(walk, (uint64_t)place.operand, value);
    case PLACE_IS_OFFSET:
        *value = cfa + (uint64_t)(int64_t)place.operand;
        return EVALUATION_OK;
    case PLACE_IS_EXPRESSION:
        return evaluate(walk, table, place.operand, &cfa, value);
    case PLACE_AT_OFFSET:
        *slot = cfa + (uint64_t)(int64_t)place.operand;
        /* A slot just below sp belongs to a register that the epilogue has already popped. */
        if (number != REGISTER_PC && *slot < walk->registers.value[REGISTER_SP] &&
            walk->registers.value[REGISTER_SP] - *slot <= RED_ZONE_BYTES)
            return read_register(walk, number, value);
        break;
    case PLACE_AT_EXPRESSION:
        status = evaluate(walk, table, place.operand, &cfa, slot);
        break;
    }
    if (status == EVALUATION_OK && !stack_memory_read(walk->memory, *slot, value))
        return EVALUATION_NEEDS_MEMORY;
    return status;
}

static Step step_of_failure(Evaluation status)
{
    if (status == EVALUATION_NEEDS_REGISTER)
        return STEP_NEEDS_REGISTER;
    return status == EVALUATION_NEEDS_MEMORY ? STEP_OUT_OF_MEMORY : STEP_BROKEN;
}

static Step step_by_row(Walk *walk, const CfiFunction *function, const CfiRow *row)
{
    uint64_t cfa = 0;
    Evaluation status = row->cfa_expression
                            ? evaluate(walk, function->table, row->cfa_expression, NULL, &cfa)
                            : read_register(walk, row->cfa_register, &cfa);
    if (status != EVALUATION_OK)
        return step_of_failure(status);
    if (!row->cfa_expression)
        cfa += (uint64_t)row->cfa_offset;

    Registers caller = {.known = 0};
    uint64_t return_slot = 0;
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        CfiPlace place = row->places[number];
        if (number == REGISTER_SP && place.kind == PLACE_UNCHANGED)
            place = (CfiPlace){PLACE_IS_OFFSET, 0};
        uint64_t slot = 0;
        status = recover(walk, function->table, place, number, cfa, &caller.value[number], &slot);
        if (function->table->is_i386)
            caller.value[number] = (uint32_t)caller.value[number];
        if (status == EVALUATION_OK)
            caller.known |= REGISTER_BIT(number);
        else if (number == REGISTER_RETURN || number == REGISTER_SP)
            return step_of_failure(status);
        if (number == REGISTER_RETURN)
            return_slot = slot;
    }
    caller.value[REGISTER_PC] = plain_return_address(caller.value[REGISTER_RETURN]);
    caller.known |= REGISTER_BIT(REGISTER_PC);
    return enter_caller(walk, &caller, return_slot, function->is_signal_frame);
}

static Step step_by_cfi(Walk *walk, uint64_t *address, const CodeInfo *info)
{
    CfiRow row;
    if (!cfi_row_at(&info->cfi, *address - info->bias, &row))
        return STEP_BROKEN;
    if (info->cfi.is_signal_frame) {
        /* No call precedes the kernel's return address: it is the trampoline's first byte. */
        *address = walk->registers.value[REGISTER_PC];
        return step_by_row(walk, &info->cfi, &row);
    }
    Rule rule = rule_from_row(&row);
    if (rule != RULE_NONE)
        rule_cache_put(walk->unwinder->cache, *address, rule);
    if (rule == RULE_OUTERMOST ||
        (rule != RULE_NONE && (!walk->tracks_all_registers || walk->has_low_sp)))
        return step_by_rule(walk, rule);
    if (walk->has_low_sp && row.cfa_register == REGISTER_SP)
        return step_by_frame_pointer(walk);
    return step_by_row(walk, &info->cfi, &row);
}

Step walk_step(Walk *walk)
{
    const Unwinder *unwinder = walk->unwinder;
    Backtrace *trace = walk->trace;
    uint64_t *address = &trace->addresses[trace->count - 1];
    Rule rule = rule_cache_get(unwinder->cache, *address);
    if (rule == RULE_BY_FRAME_POINTER)
        return step_by_frame_pointer(walk);
    if (rule != RULE_NONE && !walk->tracks_all_registers)
        return step_by_rule(walk, rule);

    CodeQuestion question = {*address, walk->is_interrupted, &walk->registers, walk->memory};
    CodeInfo info;
    info.switch_mark = 0;
    info.rule = RULE_NONE;
    unwinder->describe(unwinder->context, &question, &info);
    switch (info.kind) {
    case CODE_HAS_CFI:
        return step_by_cfi(walk, address, &info);
    case CODE_HAS_RULE:
        rule_cache_put(unwinder->cache, *address, info.rule);
        return step_by_rule(walk, info.rule);
    case CODE_HAS_CALLER:
        return step_to(walk, info.caller);
    case CODE_NEEDS_MEMORY:
        trace->switch_mark = info.switch_mark;
        return STEP_OUT_OF_MEMORY;
    case CODE_FRAME_POINTER:
        if (info.rule == RULE_BY_FRAME_POINTER)
            rule_cache_put(unwinder->cache, *address, info.rule);
        return step_by_frame_pointer(walk);
    case CODE_AT_ENTRY:
    case CODE_AFTER_PUSH:
        return step_in_prologue(walk, info.kind == CODE_AFTER_PUSH);
    case CODE_SIGNAL_RETURN:
        return step_over_signal(walk, address);
    case CODE_PLANTED:
        *address = walk->registers.value[REGISTER_PC];
        return STEP_COMPLETE;
    case CODE_OUTERMOST:
        return STEP_COMPLETE;
    case CODE_UNMAPPED:
        trace->count -= trace->count > 1;
        break;
    case CODE_OPAQUE:
        break;
    }
    return STEP_BROKEN;
}
