/* An expression as the user wrote it, parsed but not yet tied to a table. See docs/filters.md. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_FORMULA_NESTING = 200, MAX_FORMULA_HEIGHT = 1000, MAX_FORMULA_NODES = 10000 };

typedef enum Operator {
    OP_CHOOSE, /* a ? b : c */
    OP_OR,
    OP_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_AND,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_MATCH,
    OP_MISMATCH,
    OP_IN, /* its operands are the value, then the members of the set */
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_NOT,
    OP_NEGATE,
    OP_COMPLEMENT,
} Operator;

typedef enum ExprKind {
    EXPR_INTEGER,
    EXPR_REAL,
    EXPR_TEXT,
    EXPR_PATTERN,
    EXPR_NAME,
    EXPR_CALL,
    EXPR_OPERATION,
} ExprKind;

typedef struct Formula Formula;

typedef struct Expr {
    const Formula *formula;
    size_t offset; /* where the caret goes */
    ExprKind kind;
    Operator operation;
    uint64_t integer;
    double real;
    const char *unit; /* of a number: "ns", "bytes" or "" */
    char *text;       /* also the name, or what is called */
    GRegex *regex;    /* of a pattern */
    GPtrArray *operands;
    int height;
} Expr;

struct Formula {
    const char *option; /* where it came from, such as "--where" */
    char *text;
    GPtrArray *roots; /* of Expr: one, or each of a list */
    GPtrArray *root_texts;
    GPtrArray *nodes;
};

/* With `is_list`, the text is one or more expressions with commas between them. */
Formula *formula_parse(const char *option, const char *text, bool is_list, GError **error);
void formula_free(Formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Formula, formula_free)

/* Fails with the message, the formula, and a caret under `offset`. Returns NULL. */
void *formula_fail(const Formula *formula, size_t offset, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
#define expr_fail(expr, error, ...) \
    formula_fail((expr)->formula, (expr)->offset, error, __VA_ARGS__)

/* As fail_unknown for the expression's text, with a caret. Returns NULL. */
void *expr_fail_unknown(const Expr *expr, const char *kind, const char *place,
                        const GPtrArray *known, GError **error);

/* Returns any text as a string of the language. Free it with g_free. */
char *formula_quote(const char *text);

static inline const Expr *expr_operand(const Expr *expr, guint index)
{
    return expr->operands->pdata[index];
}
