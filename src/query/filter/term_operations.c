/* What each operator does to a block of values. */
#include "query/filter/term_parts.h"

#define FOR_EACH_ROW(value)            \
    for (size_t i = 0; i < count; i++) \
        out[i] = (value);              \
    break

#define COMPARE_ROWS(a, b)        \
    switch (term->operation) {    \
    case OP_EQUAL:                \
        FOR_EACH_ROW((a) == (b)); \
    case OP_UNEQUAL:              \
        FOR_EACH_ROW((a) != (b)); \
    case OP_LESS:                 \
        FOR_EACH_ROW((a) < (b));  \
    case OP_AT_MOST:              \
        FOR_EACH_ROW((a) <= (b)); \
    case OP_GREATER:              \
        FOR_EACH_ROW((a) > (b));  \
    default:                      \
        FOR_EACH_ROW((a) >= (b)); \
    }

/* Signed and unsigned numbers meet at their true values, so -1 is less than any address. */
static __int128 widen(const Term *term, uint64_t value)
{
    return term->type == TYPE_SIGNED ? (__int128)(int64_t)value : (__int128)value;
}

static void compare(Term *term, const uint64_t *left, const uint64_t *right)
{
    size_t count = term->program->count;
    uint64_t *out = term->values;
    const Term *first = term->operands[0];
    const Term *second = term->operands[1];
    if (first->type == TYPE_TEXT) {
        COMPARE_ROWS(strcmp(text_of_bits(left[i]), text_of_bits(right[i])), 0)
    } else if (first->type == TYPE_REAL) {
        COMPARE_ROWS(real_of_bits(left[i]), real_of_bits(right[i]))
    } else if (first->type == TYPE_SIGNED && second->type == TYPE_SIGNED) {
        COMPARE_ROWS((int64_t)left[i], (int64_t)right[i])
    } else {
        COMPARE_ROWS(widen(first, left[i]), widen(second, right[i]))
    }
}

static uint64_t refuse(Term *term, bool is_active, const char *what)
{
    if (is_active && !term->program->failure)
        term_fail(term->program, term->expr, "%s; guard it with && or ?:", what);
    return 0;
}

static uint64_t divide(Term *term, uint64_t left, uint64_t right, bool is_active)
{
    if (term->type == TYPE_REAL ? real_of_bits(right) == 0 : right == 0)
        return refuse(term, is_active, "division by zero in some row");
    if (term->type == TYPE_REAL)
        return bits_of_real(real_of_bits(left) / real_of_bits(right));
    if ((left | right) <= INT64_MAX)
        return term->operation == OP_DIVIDE ? left / right : left % right;
    __int128 dividend = widen(term->operands[0], left);
    __int128 divisor = widen(term->operands[1], right);
    return (uint64_t)(term->operation == OP_DIVIDE ? dividend / divisor : dividend % divisor);
}

static uint64_t shift(Term *term, uint64_t value, uint64_t places, bool is_active)
{
    if (places > 63)
        return refuse(term, is_active, "a shift by less than 0 or more than 63 in some row");
    return term->operation == OP_SHIFT_LEFT ? value << places
                                            : (uint64_t)(widen(term->operands[0], value) >> places);
}

static void compute_real(Term *term, const uint64_t *left, const uint64_t *right)
{
    size_t count = term->program->count;
    uint64_t *out = term->values;
    switch (term->operation) {
    case OP_ADD:
        FOR_EACH_ROW(bits_of_real(real_of_bits(left[i]) + real_of_bits(right[i])));
    case OP_SUBTRACT:
        FOR_EACH_ROW(bits_of_real(real_of_bits(left[i]) - real_of_bits(right[i])));
    case OP_MULTIPLY:
        FOR_EACH_ROW(bits_of_real(real_of_bits(left[i]) * real_of_bits(right[i])));
    default:
        FOR_EACH_ROW(bits_of_real(-real_of_bits(left[i])));
    }
}

void compute_operation(Term *term, const uint64_t *const *in, const uint64_t *active)
{
    size_t count = term->program->count;
    uint64_t *out = term->values;
    const uint64_t *left = in[0];
    const uint64_t *right = in[1];
    if (term->type == TYPE_REAL && term->operation != OP_CHOOSE && term->operation != OP_DIVIDE) {
        compute_real(term, left, right);
        return;
    }
    switch (term->operation) {
    case OP_CHOOSE:
        FOR_EACH_ROW(left[i] ? right[i] : in[2][i]);
    case OP_OR:
    case OP_BIT_OR:
        FOR_EACH_ROW(left[i] | right[i]);
    case OP_AND:
    case OP_BIT_AND:
        FOR_EACH_ROW(left[i] & right[i]);
    case OP_BIT_XOR:
        FOR_EACH_ROW(left[i] ^ right[i]);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        FOR_EACH_ROW(shift(term, left[i], right[i], !active || active[i]));
    case OP_ADD:
        FOR_EACH_ROW(left[i] + right[i]);
    case OP_SUBTRACT:
        FOR_EACH_ROW(left[i] - right[i]);
    case OP_MULTIPLY:
        FOR_EACH_ROW(left[i] * right[i]);
    case OP_DIVIDE:
    case OP_REMAINDER:
        FOR_EACH_ROW(divide(term, left[i], right[i], !active || active[i]));
    case OP_NOT:
        FOR_EACH_ROW(left[i] ^ 1);
    case OP_NEGATE:
        FOR_EACH_ROW(0 - left[i]);
    case OP_COMPLEMENT:
        FOR_EACH_ROW(~left[i]);
    default:
        compare(term, left, right);
    }
}
