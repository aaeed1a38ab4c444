/* The functions of the language: tests on the stack and on spans, and buckets. */
#include "query/filter/labels.h"
#include "query/filter/stack_test.h"
#include "query/filter/term_parts.h"
#include "query/scan/runs.h"

#include <math.h>

typedef struct Builtin Builtin;

struct Builtin {
    const char *name;
    const char *usage;
    guint least_arguments;
    guint most_arguments;
    Term *(*compile)(Program *program, const Expr *call, const Builtin *builtin);
    int variant;
};

static Term *fail_usage(Program *program, const Expr *at, const Builtin *builtin)
{
    return term_fail(program, at, "expected %s(%s)", builtin->name, builtin->usage);
}

static uint64_t map_answer(const Term *term, uint64_t stack)
{
    return stack_test_answer(term->state, stack);
}

/* A test reads the metric's stack, unless its first argument names another column of stacks. */
static Term *compile_tested_stack(Program *program, const Expr *call, guint *next_argument)
{
    const Expr *first = expr_operand(call, 0);
    int column = first->kind == EXPR_NAME ? table_column(program->table, first->text) : -1;
    *next_argument = column >= 0 && program->table->columns[column].type == COLUMN_STACK;
    column = *next_argument ? column : program->stack_column;
    return column >= 0 ? term_column(program, call, column)
                       : term_fail(program, call, "%s has no stacks", program->table->name);
}

static Term *compile_stack_test(Program *program, const Expr *call, const Builtin *builtin)
{
    guint first;
    Term *term = term_map(compile_tested_stack(program, call, &first), TYPE_SIGNED, map_answer);
    if (!term)
        return NULL;
    StackTest test = {(StackTestKind)builtin->variant, program->style};
    guint end = call->operands->len;
    if (test.kind == TEST_LINE && expr_operand(call, end - 1)->kind == EXPR_INTEGER)
        test.line = expr_operand(call, --end)->integer;
    if (end <= first || end - first > (g_str_equal(builtin->name, "chain") ? MAX_CHAIN_LENGTH : 1))
        return fail_usage(program, call, builtin);
    for (guint i = first; i < end; i++) {
        const Expr *name = expr_operand(call, i);
        if (name->kind != EXPR_TEXT && name->kind != EXPR_PATTERN && name->kind != EXPR_NAME)
            return fail_usage(program, name, builtin);
        test.patterns[test.pattern_count++] = (Pattern){name->text, name->regex};
    }
    GByteArray *answers = stack_test_run(&test, program->recording);
    if (!memchr(answers->data, true, answers->len))
        recording_warn(program->recording, "no stack passes the test %s(%s%s)", builtin->name,
                       expr_operand(call, first)->text,
                       call->operands->len > first + 1 ? ", ..." : "");
    term->state = answers;
    term->free_state = (GDestroyNotify)g_byte_array_unref;
    term->is_condition = true;
    return term;
}

static Term *compile_span_test(Program *program, const Expr *call, const Builtin *builtin)
{
    return term_compile_span_test(program, call, builtin->variant);
}

/* The parameter is the width of a bucket; 0 stands for powers of two. */
static uint64_t map_bucket(const Term *term, uint64_t value)
{
    if (term->type == TYPE_REAL) {
        double real = real_of_bits(value);
        double width = real_of_bits(term->parameter);
        return bits_of_real(width ? floor(real / width) * width
                                  : copysign(exp2(floor(log2(fabs(real)))), real));
    }
    bool is_negative = term->type == TYPE_SIGNED && (int64_t)value < 0;
    uint64_t size = is_negative ? 0 - value : value;
    if (term->parameter) {
        uint64_t rest = size % term->parameter;
        return value - (is_negative && rest ? term->parameter - rest : rest);
    }
    uint64_t power = size ? 1ULL << (63 - __builtin_clzll(size)) : 0;
    return is_negative ? 0 - power : power;
}

static Term *compile_bucket(Program *program, const Expr *call, const Builtin *builtin)
{
    Term *value = term_need_number(term_compile(program, expr_operand(call, 0)));
    if (!value)
        return NULL;
    Term *term = term_map(value, value->type, map_bucket);
    term->unit = value->unit;
    if (call->operands->len == 1)
        return term;
    const Expr *width = expr_operand(call, 1);
    if (width->kind == EXPR_INTEGER)
        term->parameter =
            value->type == TYPE_REAL ? bits_of_real((double)width->integer) : width->integer;
    else if (width->kind == EXPR_REAL && value->type == TYPE_REAL)
        term->parameter = bits_of_real(width->real);
    return term->parameter ? term : fail_usage(program, width, builtin);
}

static Term *compile_tag(Program *program, const Expr *call, const Builtin *builtin)
{
    const Expr *key = expr_operand(call, 0);
    if (key->kind != EXPR_TEXT && key->kind != EXPR_NAME)
        return fail_usage(program, key, builtin);
    const char *value = recording_tag(program->recording, key->text);
    if (!value)
        recording_warn(program->recording, "there is no tag '%s'; 'kymo info' lists the tags",
                       key->text);
    return term_constant(program, call, TYPE_TEXT, (uintptr_t)(value ? value : ""));
}

static Term *compile_label(Program *program, const Expr *call, const Builtin *builtin)
{
    (void)builtin;
    return term_compile_label(program, call);
}

static const Builtin builtins[] = {
    {"leaf", "FUNCTION", 1, 2, compile_stack_test, TEST_LEAF},
    {"has", "FUNCTION", 1, 2, compile_stack_test, TEST_CHAIN},
    {"chain", "CALLER, CALLEE, ... up to 64", 1, MAX_CHAIN_LENGTH + 1, compile_stack_test,
     TEST_CHAIN},
    {"has_image", "IMAGE", 1, 2, compile_stack_test, TEST_IMAGE},
    {"has_line", "FILE[, LINE]", 1, 3, compile_stack_test, TEST_LINE},
    {"inside", "TABLE[, CONDITION]", 1, 2, compile_span_test, false},
    {"during", "TABLE[, CONDITION]", 1, 2, compile_span_test, true},
    {"tag", "KEY", 1, 1, compile_tag},
    {"label", "ADDRESS", 1, 1, compile_label},
    {"bucket", "NUMBER[, WIDTH above 0]", 1, 2, compile_bucket},
};

Term *term_compile_call(Program *program, const Expr *expr)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Builtin *builtin = builtins; builtin < builtins + G_N_ELEMENTS(builtins);
         builtin++) {
        g_ptr_array_add(known, (void *)builtin->name);
        if (!g_str_equal(builtin->name, expr->text))
            continue;
        guint count = expr->operands->len;
        return count < builtin->least_arguments || count > builtin->most_arguments
                   ? fail_usage(program, expr, builtin)
                   : builtin->compile(program, expr, builtin);
    }
    return expr_fail_unknown(expr, "function", NULL, known, &program->failure);
}
