/* The stack machine of DWARF 5, 2.5.1, less the operations that CFI may not use. */
#include "unwind/expression.h"

#include <dwarf.h>

enum { MAX_OPERANDS = 16, MAX_STEPS = 256 };

typedef struct Evaluator {
    Cursor whole;
    Cursor program;
    const Registers *registers;
    bool is_i386;
    const StackMemory *memory;
    uint64_t operands[MAX_OPERANDS];
    unsigned depth;
    Evaluation status;
} Evaluator;

static void stop(Evaluator *evaluator, Evaluation why)
{
    if (evaluator->status == EVALUATION_OK)
        evaluator->status = why;
}

static void push(Evaluator *evaluator, uint64_t value)
{
    if (evaluator->depth < MAX_OPERANDS)
        evaluator->operands[evaluator->depth++] = value;
    else
        stop(evaluator, EVALUATION_MALFORMED);
}

static uint64_t peek(Evaluator *evaluator, unsigned below_top)
{
    if (below_top < evaluator->depth)
        return evaluator->operands[evaluator->depth - 1 - below_top];
    stop(evaluator, EVALUATION_MALFORMED);
    return 0;
}

static uint64_t pop(Evaluator *evaluator)
{
    uint64_t value = peek(evaluator, 0);
    evaluator->depth -= evaluator->depth > 0;
    return value;
}

static void push_register(Evaluator *evaluator, uint64_t number)
{
    uint64_t value = 0;
    if (!registers_get(evaluator->registers, evaluator->is_i386 ? register_of_i386(number) : number,
                       &value))
        stop(evaluator, EVALUATION_NEEDS_REGISTER);
    push(evaluator, value + (uint64_t)cursor_signed_varint(&evaluator->program));
}

static void dereference(Evaluator *evaluator, unsigned size)
{
    uint64_t word = 0;
    uint64_t address = pop(evaluator);
    if (evaluator->status == EVALUATION_OK && !stack_memory_read(evaluator->memory, address, &word))
        stop(evaluator, EVALUATION_NEEDS_MEMORY);
    push(evaluator, size < sizeof word ? word & ((1ULL << 8 * size) - 1) : word);
}

static void jump_if(Evaluator *evaluator, bool condition)
{
    int64_t distance = cursor_int(&evaluator->program, 2);
    if (!condition || evaluator->program.failed)
        return;
    int64_t offset = evaluator->program.at - evaluator->whole.at + distance;
    evaluator->program = evaluator->whole;
    cursor_take(&evaluator->program, (uint64_t)offset);
}

/* Moves the top operand down, under the `count - 1` below it. */
static void rotate(Evaluator *evaluator, unsigned count)
{
    uint64_t top = peek(evaluator, 0);
    peek(evaluator, count - 1);
    if (evaluator->status != EVALUATION_OK)
        return;
    uint64_t *lowest = &evaluator->operands[evaluator->depth - count];
    memmove(lowest + 1, lowest, (count - 1) * sizeof *lowest);
    *lowest = top;
}

static uint64_t combine(Evaluator *evaluator, uint8_t opcode, uint64_t left, uint64_t right)
{
    int order = ((int64_t)left > (int64_t)right) - ((int64_t)left < (int64_t)right);
    switch (opcode) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case DW_OP_eq:
        return order == 0;
    case DW_OP_ne:
        return order != 0;
    case DW_OP_lt:
        return order < 0;
    case DW_OP_le:
        return order <= 0;
    case DW_OP_gt:
        return order > 0;
    case DW_OP_ge:
        return order >= 0;
    case DW_OP_mod:
        if (right)
            return left % right;
        break;
    case DW_OP_div:
        if (right)
            return right == UINT64_MAX ? 0 - left : (uint64_t)((int64_t)left / (int64_t)right);
        break;
    default:
        break;
    }
    stop(evaluator, EVALUATION_MALFORMED);
    return 0;
}

static void run_operation(Evaluator *evaluator, uint8_t opcode)
{
    Cursor *program = &evaluator->program;
    uint64_t top;
    switch (opcode) {
    case DW_OP_nop:
        break;
    case DW_OP_lit0 ... DW_OP_lit31:
        push(evaluator, opcode - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_const8s: {
        /* They come in pairs, unsigned then signed, of 1, 2, 4 and 8 bytes. */
        size_t size = 1U << ((opcode - DW_OP_const1u) / 2);
        bool is_signed = (opcode - DW_OP_const1u) % 2;
        push(evaluator,
             is_signed ? (uint64_t)cursor_int(program, size) : cursor_uint(program, size));
        break;
    }
    case DW_OP_constu:
    case DW_OP_consts:
        push(evaluator, cursor_leb128(program, opcode == DW_OP_consts));
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(evaluator, opcode - DW_OP_breg0);
        break;
    case DW_OP_bregx:
        push_register(evaluator, cursor_varint(program));
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        dereference(evaluator, opcode != DW_OP_deref ? cursor_u8(program)
                               : evaluator->is_i386  ? 4
                                                     : 8);
        break;
    case DW_OP_dup:
    case DW_OP_over:
        push(evaluator, peek(evaluator, opcode == DW_OP_over));
        break;
    case DW_OP_pick:
        push(evaluator, peek(evaluator, cursor_u8(program)));
        break;
    case DW_OP_drop:
        pop(evaluator);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        rotate(evaluator, opcode == DW_OP_swap ? 2 : 3);
        break;
    case DW_OP_plus_uconst:
        push(evaluator, pop(evaluator) + cursor_varint(program));
        break;
    case DW_OP_not:
        push(evaluator, ~pop(evaluator));
        break;
    case DW_OP_neg:
    case DW_OP_abs:
        top = pop(evaluator);
        push(evaluator, opcode == DW_OP_neg || (int64_t)top < 0 ? 0 - top : top);
        break;
    case DW_OP_skip:
    case DW_OP_bra:
        jump_if(evaluator, opcode == DW_OP_skip || pop(evaluator));
        break;
    default:
        top = pop(evaluator);
        push(evaluator, combine(evaluator, opcode, pop(evaluator), top));
    }
}

Evaluation expression_evaluate(Cursor program, bool is_i386, const Registers *registers,
                               const StackMemory *memory, const uint64_t *pushed, uint64_t *result)
{
    Evaluator evaluator = {.whole = program,
                           .program = program,
                           .registers = registers,
                           .is_i386 = is_i386,
                           .memory = memory};
    if (pushed)
        push(&evaluator, *pushed);
    for (int steps = 0; cursor_left(&evaluator.program) && evaluator.status == EVALUATION_OK;) {
        run_operation(&evaluator, cursor_u8(&evaluator.program));
        if (++steps > MAX_STEPS)
            stop(&evaluator, EVALUATION_MALFORMED);
    }
    if (evaluator.program.failed)
        stop(&evaluator, EVALUATION_MALFORMED);
    *result = pop(&evaluator);
    return evaluator.status;
}
