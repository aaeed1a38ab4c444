/* Gives types to the operators of an expression, and refuses those that make no sense. */
#include "query/filter/pattern.h"
#include "query/filter/term_parts.h"

enum { LEAST_LIKELY_NS = 1000 };

Term *term_need_number(Term *term)
{
    if (!term || term->type <= TYPE_REAL)
        return term;
    return term_fail(term->program, term->expr, "this is %s, where a number is needed",
                     term->type == TYPE_TEXT ? "text" : "a stack");
}

Term *term_need_integer(Term *term)
{
    if (term && term->type == TYPE_REAL)
        return term_fail(term->program, term->expr, "a whole number is needed here");
    return term_need_number(term);
}

static uint64_t map_to_real(const Term *term, uint64_t value)
{
    return bits_of_real(term->operands[0]->type == TYPE_SIGNED ? (double)(int64_t)value
                                                               : (double)value);
}

static Term *as_real(Term *term)
{
    return term->type == TYPE_REAL ? term : term_map(term, TYPE_REAL, map_to_real);
}

Term *term_compile_condition(Program *program, const Expr *expr)
{
    Term *term = term_compile(program, expr);
    if (!term || term->is_condition)
        return term;
    if (term->type > TYPE_REAL)
        return term_fail(program, expr, "this is no condition; compare it with something");
    return term_operate(expr, OP_UNEQUAL, TYPE_SIGNED, term,
                        term_constant(program, expr, term->type, 0));
}

static bool is_enum(const Term *term)
{
    return term && term->column && term->column->type == COLUMN_ENUM;
}

/* Beside an enum, a name or a string is one of its states. */
static Term *compile_beside(Program *program, const Expr *expr, const Term *other)
{
    if (!is_enum(other) || (expr->kind != EXPR_NAME && expr->kind != EXPR_TEXT))
        return term_compile(program, expr);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < other->column->state_count; i++) {
        if (g_str_equal(other->column->states[i].name, expr->text))
            return term_constant(program, expr, TYPE_SIGNED, i);
        g_ptr_array_add(known, (void *)other->column->states[i].name);
    }
    if (expr->kind == EXPR_NAME && program_knows_name(program, expr->text))
        return term_compile(program, expr);
    return expr_fail_unknown(expr, "state", other->column->name, known, &program->failure);
}

static uint64_t map_is_named(const Term *term, uint64_t text)
{
    return term->operands[0]->naming(text_of_bits(text), term->state);
}

static bool is_named_by(const Term *term, const Term *name)
{
    return term->naming && name->expr->kind == EXPR_TEXT && *name->expr->text;
}

static Term *compare_names(const Expr *expr, Operator operation, Term *subject, const Term *name)
{
    Term *term = term_map(subject, TYPE_SIGNED, map_is_named);
    term->state = name->expr->text;
    term->is_condition = true;
    return operation == OP_EQUAL ? term : term_operate(expr, OP_NOT, TYPE_SIGNED, term, NULL);
}

static bool is_bare_and_small(const Expr *expr)
{
    double value = expr->kind == EXPR_INTEGER ? (double)expr->integer
                   : expr->kind == EXPR_REAL  ? expr->real
                                              : 0;
    return value > 0 && value < LEAST_LIKELY_NS && !*expr->unit;
}

/* These are valid C, but seldom what was meant. */
static void warn_of_slips(Operator operation, const Term *left, const Term *right)
{
    Recording *recording = left->program->recording;
    if (operation >= OP_LESS && left->operation >= OP_LESS && left->operation <= OP_AT_LEAST)
        recording_warn(recording, "as in C, a < b < c compares c with 0 or 1; for a range, write "
                                  "a < b && b < c");
    if ((g_str_equal(left->unit, "ns") && is_bare_and_small(right->expr)) ||
        (g_str_equal(right->unit, "ns") && is_bare_and_small(left->expr)))
        recording_warn(recording, "a number with no unit was compared with a time, and so counts "
                                  "as nanoseconds; give it a unit, as in 2s or 10ms");
}

static Term *compare(const Expr *expr, Operator operation, Term *left, Term *right)
{
    if (!left || !right)
        return NULL;
    if (operation <= OP_UNEQUAL && is_named_by(left, right))
        return compare_names(expr, operation, left, right);
    if (operation <= OP_UNEQUAL && is_named_by(right, left))
        return compare_names(expr, operation, right, left);
    warn_of_slips(operation, left, right);
    Program *program = left->program;
    bool are_unlike_enums = is_enum(left) && is_enum(right);
    if (left->type > TYPE_REAL || right->type > TYPE_REAL || are_unlike_enums) {
        left = term_as_text(left);
        right = term_as_text(right);
        if (!left || !right)
            return term_fail(program, expr, "text cannot be compared with a number");
    } else if (*left->unit && *right->unit && !g_str_equal(left->unit, right->unit)) {
        return term_fail(program, expr, "%s cannot be compared with %s", left->unit, right->unit);
    } else if (left->type == TYPE_REAL || right->type == TYPE_REAL) {
        left = as_real(left);
        right = as_real(right);
    }
    return term_operate(expr, operation, TYPE_SIGNED, left, right);
}

static Term *compile_comparison(Program *program, const Expr *expr)
{
    const Expr *first = expr_operand(expr, 0);
    const Expr *second = expr_operand(expr, 1);
    bool may_be_state = first->kind == EXPR_TEXT ||
                        (first->kind == EXPR_NAME && !program_knows_name(program, first->text));
    if (may_be_state && second->kind == EXPR_NAME && program_knows_name(program, second->text)) {
        Term *right = term_compile(program, second);
        return compare(expr, expr->operation, right ? compile_beside(program, first, right) : NULL,
                       right);
    }
    Term *left = term_compile(program, first);
    return compare(expr, expr->operation, left,
                   left ? compile_beside(program, second, left) : NULL);
}

/* Halves the set, so that the depth of the terms grows only with its logarithm. */
static Term *compile_members(Term *value, const Expr *expr, guint first, guint count)
{
    if (count == 1) {
        const Expr *member = expr_operand(expr, first);
        return compare(member, OP_EQUAL, value, compile_beside(value->program, member, value));
    }
    Term *left = compile_members(value, expr, first, count / 2);
    Term *right = left ? compile_members(value, expr, first + count / 2, count - count / 2) : NULL;
    return term_operate(expr, OP_OR, TYPE_SIGNED, left, right);
}

static Term *compile_set(Program *program, const Expr *expr)
{
    if (expr->operands->len == 1)
        return term_fail(program, expr, "the set is empty");
    Term *value = term_compile(program, expr_operand(expr, 0));
    return value ? compile_members(value, expr, 1, expr->operands->len - 1) : NULL;
}

static uint64_t map_search(const Term *term, uint64_t text)
{
    return pattern_finds(term->state, term->program->recording, text_of_bits(text));
}

static void free_pattern(void *pattern)
{
    pattern_clear(pattern);
    g_free(pattern);
}

static Term *compile_match(Program *program, const Expr *expr)
{
    const Expr *pattern = expr_operand(expr, 1);
    Term *subject = term_compile(program, expr_operand(expr, 0));
    if (!subject)
        return NULL;
    if (pattern->kind != EXPR_PATTERN)
        return term_fail(program, pattern, "expected a regular expression, such as /^parse_/");
    Term *term = term_map(term_as_text(subject), TYPE_SIGNED, map_search);
    if (!term)
        return term_fail(program, subject->expr, "this is a number, where text is needed");
    term->state = g_memdup2(&(Pattern){pattern->text, pattern->regex}, sizeof(Pattern));
    term->free_state = free_pattern;
    term->is_condition = true;
    return expr->operation == OP_MATCH ? term : term_operate(expr, OP_NOT, TYPE_SIGNED, term, NULL);
}

static Term *compile_choice(Program *program, const Expr *expr)
{
    Term *condition = term_compile_condition(program, expr_operand(expr, 0));
    Term *yes = condition ? term_compile(program, expr_operand(expr, 1)) : NULL;
    Term *no = yes ? term_compile(program, expr_operand(expr, 2)) : NULL;
    if (!no)
        return NULL;
    const char *unit = *yes->unit ? yes->unit : no->unit;
    if (yes->type > TYPE_REAL || no->type > TYPE_REAL) {
        yes = term_as_text(yes);
        no = term_as_text(no);
        if (!yes || !no)
            return term_fail(program, expr, "one choice is text, and the other a number");
    } else if (yes->type == TYPE_REAL || no->type == TYPE_REAL) {
        yes = as_real(yes);
        no = as_real(no);
    }
    Term *term = term_operate(expr, OP_CHOOSE, yes->type == no->type ? yes->type : TYPE_SIGNED,
                              condition, yes);
    term->operands[2] = no;
    term->unit = unit;
    return term;
}

static const char *unit_of(Operator operation, const Term *left, const Term *right)
{
    if (operation == OP_DIVIDE)
        return *right->unit ? "" : left->unit;
    return *left->unit || !right ? left->unit : right->unit;
}

/* A difference can be negative whatever it is made of. What only takes bits away from an unsigned
 * number stays unsigned. */
static TermType integer_type(Operator operation, const Term *left, const Term *right)
{
    if (operation == OP_BIT_OR || operation == OP_BIT_XOR || operation == OP_BIT_AND)
        return left->type == right->type || right->expr->kind == EXPR_INTEGER ? left->type
                                                                              : TYPE_SIGNED;
    bool has_plain_divisor = operation == OP_DIVIDE &&
                             (right->type == TYPE_UNSIGNED || right->expr->kind == EXPR_INTEGER);
    return operation == OP_SHIFT_RIGHT || operation == OP_REMAINDER || has_plain_divisor
               ? left->type
               : TYPE_SIGNED;
}

static Term *compile_arithmetic(Program *program, const Expr *expr)
{
    Operator operation = expr->operation;
    bool takes_reals = (operation >= OP_ADD && operation <= OP_DIVIDE) || operation == OP_NEGATE;
    Term *(*need)(Term *) = takes_reals ? term_need_number : term_need_integer;
    Term *left = need(term_compile(program, expr_operand(expr, 0)));
    if (!left)
        return NULL;
    if (operation >= OP_NOT) {
        Term *term = term_operate(expr, operation,
                                  left->type == TYPE_REAL ? TYPE_REAL : TYPE_SIGNED, left, NULL);
        term->unit = left->unit;
        return term;
    }
    const Expr *second = expr_operand(expr, 1);
    Term *right = need(term_compile(program, second));
    if (!right)
        return NULL;
    bool is_zero = second->kind == EXPR_REAL ? second->real == 0
                                             : second->kind == EXPR_INTEGER && !second->integer;
    if (is_zero && (operation == OP_DIVIDE || operation == OP_REMAINDER))
        return term_fail(program, expr, "division by zero");
    Term *term =
        left->type == TYPE_REAL || right->type == TYPE_REAL
            ? term_operate(expr, operation, TYPE_REAL, as_real(left), as_real(right))
            : term_operate(expr, operation, integer_type(operation, left, right), left, right);
    term->unit = unit_of(operation, left, right);
    return term;
}

static Term *compile_operation(Program *program, const Expr *expr)
{
    Operator operation = expr->operation;
    if (operation == OP_CHOOSE)
        return compile_choice(program, expr);
    if (operation == OP_IN)
        return compile_set(program, expr);
    if (operation == OP_MATCH || operation == OP_MISMATCH)
        return compile_match(program, expr);
    if (operation >= OP_EQUAL && operation <= OP_AT_LEAST)
        return compile_comparison(program, expr);
    if (operation != OP_OR && operation != OP_AND && operation != OP_NOT)
        return compile_arithmetic(program, expr);
    Term *left = term_compile_condition(program, expr_operand(expr, 0));
    Term *right =
        left && operation != OP_NOT ? term_compile_condition(program, expr_operand(expr, 1)) : NULL;
    return term_operate(expr, operation, TYPE_SIGNED, left, right);
}

Term *term_compile(Program *program, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_INTEGER:
        return term_constant(program, expr, expr->integer > INT64_MAX ? TYPE_UNSIGNED : TYPE_SIGNED,
                             expr->integer);
    case EXPR_REAL:
        return term_constant(program, expr, TYPE_REAL, bits_of_real(expr->real));
    case EXPR_TEXT:
        return term_constant(program, expr, TYPE_TEXT, (uintptr_t)expr->text);
    case EXPR_PATTERN:
        return term_fail(program, expr, "a regular expression belongs after ~, or in a stack test");
    case EXPR_NAME:
        return term_compile_name(program, expr);
    case EXPR_CALL:
        return term_compile_call(program, expr);
    default:
        return compile_operation(program, expr);
    }
}
