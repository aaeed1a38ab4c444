/* The general step from a frame to its caller: compact rule, full CFI or frame pointer. */
#include "unwind/step.h"

#include "unwind/expression.h"

/* sp only rises, except from one stack to another. The limit ends walks that go in circles. */
enum { MAX_STACK_SWITCHES = 32 };

/* No frame of a frame-pointer chain is taken to be larger. */
enum { MAX_UNDESCRIBED_FRAME_BYTES = 8 << 20 };

static Step enter_caller(Walk *walk, const Registers *caller, uint64_t slot, bool is_interrupted)
{
    Trace *trace = walk->trace;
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
    walk->registers = *caller;
    walk->is_interrupted = is_interrupted;
    return STEP_OK;
}

static Step step_by_rule(Walk *walk, Rule rule)
{
    if (rule_kind(rule) == RULE_OUTERMOST)
        return STEP_COMPLETE;
    uint64_t cfa;
    if (!registers_get(&walk->registers,
                       rule_kind(rule) == RULE_FROM_SP ? REGISTER_SP : REGISTER_FP, &cfa))
        return STEP_NEEDS_REGISTER;
    cfa += rule_size(rule);

    Registers caller = walk->registers;
    caller.known &=
        REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_FP);
    caller.value[REGISTER_SP] = cfa;
    if (!stack_memory_read(walk->memory, cfa - 8, &caller.value[REGISTER_PC]))
        return STEP_OUT_OF_MEMORY;
    if (rule_fp_depth(rule)) {
        if (!stack_memory_read(walk->memory, cfa - rule_fp_depth(rule), &caller.value[REGISTER_FP]))
            return STEP_OUT_OF_MEMORY;
        caller.known |= REGISTER_BIT(REGISTER_FP);
    }
    return enter_caller(walk, &caller, cfa - 8, false);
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
    return step == STEP_COMPLETE ? STEP_BROKEN : step;
}

static Evaluation evaluate(const Walk *walk, const CfiTable *table, int32_t expression,
                           const uint64_t *pushed, uint64_t *result)
{
    return expression_evaluate(cfi_row_expression(table, expression), &walk->registers,
                               walk->memory, pushed, result);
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
        if (number != REGISTER_PC && walk->registers.value[REGISTER_SP] - *slot - 1 < 128)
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
        if (status == EVALUATION_OK)
            caller.known |= REGISTER_BIT(number);
        else if (number == REGISTER_PC || number == REGISTER_SP)
            return step_of_failure(status);
        if (number == REGISTER_PC)
            return_slot = slot;
    }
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
    if (rule == RULE_OUTERMOST || (rule != RULE_NONE && !walk->tracks_all_registers))
        return step_by_rule(walk, rule);
    return step_by_row(walk, &info->cfi, &row);
}

Step walk_step(Walk *walk)
{
    const Unwinder *unwinder = walk->unwinder;
    Trace *trace = walk->trace;
    uint64_t *address = &trace->addresses[trace->count - 1];
    Rule rule = walk->tracks_all_registers ? RULE_NONE : rule_cache_get(unwinder->cache, *address);
    if (rule != RULE_NONE)
        return step_by_rule(walk, rule);

    CodeQuestion question = {*address, walk->is_interrupted, &walk->registers, walk->memory};
    CodeInfo info;
    unwinder->describe(unwinder->context, &question, &info);
    switch (info.kind) {
    case CODE_HAS_CFI:
        return step_by_cfi(walk, address, &info);
    case CODE_FRAME_POINTER:
        return step_by_frame_pointer(walk);
    case CODE_AT_ENTRY:
        return step_by_rule(walk, rule_make(RULE_FROM_SP, 8, 0));
    case CODE_AFTER_PUSH:
        return step_by_rule(walk, rule_make(RULE_FROM_SP, 16, 16));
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
