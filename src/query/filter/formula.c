/* Parses expressions by precedence climbing, with C's precedence. */
#include "query/filter/formula.h"

#include "query/filter/formula_lexer.h"

#include <string.h>

typedef struct Sign {
    const char *text;
    Operator operation;
    int precedence;
} Sign;

enum { LOWEST_PRECEDENCE = 1, UNARY_PRECEDENCE = 12 };

/* A sign comes before any that is the start of it. */
static const Sign binary_signs[] = {
    {"?", OP_CHOOSE, 1},      {"||", OP_OR, 2},          {"&&", OP_AND, 3},
    {"|", OP_BIT_OR, 4},      {"^", OP_BIT_XOR, 5},      {"&", OP_BIT_AND, 6},
    {"==", OP_EQUAL, 7},      {"!=", OP_UNEQUAL, 7},     {"=~", OP_MATCH, 7},
    {"~", OP_MATCH, 7},       {"!~", OP_MISMATCH, 7},    {"in", OP_IN, 7},
    {"<<", OP_SHIFT_LEFT, 9}, {">>", OP_SHIFT_RIGHT, 9}, {"<=", OP_AT_MOST, 8},
    {">=", OP_AT_LEAST, 8},   {"<", OP_LESS, 8},         {">", OP_GREATER, 8},
    {"+", OP_ADD, 10},        {"-", OP_SUBTRACT, 10},    {"*", OP_MULTIPLY, 11},
    {"/", OP_DIVIDE, 11},     {"%", OP_REMAINDER, 11},
};

static const Sign unary_signs[] = {{"!", OP_NOT}, {"-", OP_NEGATE}, {"~", OP_COMPLEMENT}};

typedef struct Parser {
    Formula *formula;
    Lexer lexer;
    int nesting;
} Parser;

static Expr *parse(Parser *parser, int least_precedence);

static void free_expr(void *pointer)
{
    Expr *expr = pointer;
    g_free(expr->text);
    g_clear_pointer(&expr->regex, g_regex_unref);
    g_ptr_array_unref(expr->operands);
    g_free(expr);
}

static Expr *add_node(Parser *parser)
{
    Expr *expr = g_new(Expr, 1);
    *expr = (Expr){parser->formula, lexer_offset(&parser->lexer), EXPR_OPERATION, .unit = "",
                   .operands = g_ptr_array_new()};
    g_ptr_array_add(parser->formula->nodes, expr);
    return expr;
}

static Expr *add_operand(Parser *parser, Expr *expr, Expr *operand)
{
    if (!operand)
        return NULL;
    g_ptr_array_add(expr->operands, operand);
    expr->height = MAX(expr->height, operand->height + 1);
    if (expr->height > MAX_FORMULA_HEIGHT)
        return expr_fail(expr, parser->lexer.error,
                         "more than %d operators in a row; use a set, as in x in {1, 2}",
                         MAX_FORMULA_HEIGHT);
    return expr;
}

/* Fails at a place where something else should have come. */
static void *fail_expecting(const Parser *parser, const char *expected)
{
    static const char *const slips[][2] = {
        {"=", "=="}, {"and", "&&"}, {"AND", "&&"}, {"or", "||"}, {"OR", "||"}};
    const Lexer *lexer = &parser->lexer;
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++)
        if (lexer_sees(lexer, slips[i][0]))
            return formula_fail(parser->formula, lexer_offset(lexer), lexer->error,
                                "unknown operator '%s'; did you mean '%s'?", slips[i][0],
                                slips[i][1]);
    return formula_fail(parser->formula, lexer_offset(lexer), lexer->error, "expected %s",
                        expected);
}

static Expr *expect(Parser *parser, Expr *expr, const char *sign)
{
    if (!expr || lexer_takes(&parser->lexer, sign))
        return expr;
    g_autofree char *expected = g_strdup_printf("an operator or '%s'", sign);
    return fail_expecting(parser, expected);
}

static Expr *parse_list(Parser *parser, Expr *expr, const char *closer)
{
    if (lexer_takes(&parser->lexer, closer))
        return expr;
    do
        expr = add_operand(parser, expr, parse(parser, LOWEST_PRECEDENCE));
    while (expr && lexer_takes(&parser->lexer, ","));
    return expect(parser, expr, closer);
}

static Expr *compile_pattern(Parser *parser, Expr *expr)
{
    g_autoptr(GError) cause = NULL;
    expr->kind = EXPR_PATTERN;
    expr->regex = g_regex_new(expr->text, 0, 0, &cause);
    return expr->regex ? expr : expr_fail(expr, parser->lexer.error, "%s", cause->message);
}

static Expr *parse_operand(Parser *parser)
{
    Lexer *lexer = &parser->lexer;
    if (lexer_takes(lexer, "("))
        return expect(parser, parse(parser, LOWEST_PRECEDENCE), ")");
    if (lexer_takes(lexer, "+"))
        return parse(parser, UNARY_PRECEDENCE);
    Expr *expr = add_node(parser);
    for (size_t i = 0; i < G_N_ELEMENTS(unary_signs); i++) {
        if (!lexer_takes(lexer, unary_signs[i].text))
            continue;
        expr->operation = unary_signs[i].operation;
        return add_operand(parser, expr, parse(parser, UNARY_PRECEDENCE));
    }
    if (!lexer_read_atom(lexer, expr))
        return NULL;
    if (expr->kind == EXPR_PATTERN)
        return compile_pattern(parser, expr);
    if (expr->kind != EXPR_NAME || !lexer_takes(lexer, "("))
        return expr;
    expr->kind = EXPR_CALL;
    return parse_list(parser, expr, ")");
}

static Expr *parse_right_side(Parser *parser, Expr *expr, const Sign *sign)
{
    if (sign->operation == OP_IN) {
        if (lexer_takes(&parser->lexer, "{"))
            return parse_list(parser, expr, "}");
        return lexer_takes(&parser->lexer, "(") ? parse_list(parser, expr, ")")
                                                : fail_expecting(parser, "a set, such as {1, 2}");
    }
    if (sign->operation == OP_CHOOSE) {
        expr = expect(parser, add_operand(parser, expr, parse(parser, LOWEST_PRECEDENCE)), ":");
        return expr ? add_operand(parser, expr, parse(parser, LOWEST_PRECEDENCE)) : NULL;
    }
    Expr *right = parse(parser, sign->precedence + 1);
    bool is_match = sign->operation == OP_MATCH || sign->operation == OP_MISMATCH;
    if (right && is_match && right->kind == EXPR_TEXT)
        right = compile_pattern(parser, right);
    return add_operand(parser, expr, right);
}

static const Sign *next_sign(const Parser *parser)
{
    for (size_t i = 0; i < G_N_ELEMENTS(binary_signs); i++)
        if (lexer_sees(&parser->lexer, binary_signs[i].text))
            return &binary_signs[i];
    return NULL;
}

static Expr *parse(Parser *parser, int least_precedence)
{
    Lexer *lexer = &parser->lexer;
    if (parser->nesting == MAX_FORMULA_NESTING)
        return formula_fail(parser->formula, lexer_offset(lexer), lexer->error,
                            "nested more than %d deep", MAX_FORMULA_NESTING);
    if (parser->formula->nodes->len >= MAX_FORMULA_NODES)
        return formula_fail(parser->formula, lexer_offset(lexer), lexer->error,
                            "longer than %d terms", MAX_FORMULA_NODES);
    parser->nesting++;
    Expr *left = parse_operand(parser);
    for (const Sign *sign;
         left && (sign = next_sign(parser)) && sign->precedence >= least_precedence;) {
        Expr *expr = add_node(parser);
        expr->operation = sign->operation;
        lexer_takes(lexer, sign->text);
        left = add_operand(parser, expr, left) ? parse_right_side(parser, expr, sign) : NULL;
    }
    parser->nesting--;
    return left;
}

Formula *formula_parse(const char *option, const char *text, bool is_list, GError **error)
{
    g_autoptr(Formula) formula = g_new(Formula, 1);
    *formula =
        (Formula){option, g_strdup(text), g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free),
                  g_ptr_array_new_with_free_func(free_expr)};
    Parser parser = {formula, lexer_for(formula, error)};
    do {
        const char *start = parser.lexer.at;
        Expr *root = parse(&parser, LOWEST_PRECEDENCE);
        if (!root)
            return NULL;
        g_ptr_array_add(formula->roots, root);
        char *root_text = g_strndup(start, (size_t)(parser.lexer.at - start));
        g_ptr_array_add(formula->root_texts, g_strchomp(root_text));
    } while (is_list && lexer_takes(&parser.lexer, ","));
    return *parser.lexer.at ? fail_expecting(&parser, "an operator") : g_steal_pointer(&formula);
}

void formula_free(Formula *formula)
{
    g_free(formula->text);
    g_ptr_array_unref(formula->roots);
    g_ptr_array_unref(formula->root_texts);
    g_ptr_array_unref(formula->nodes);
    g_free(formula);
}
