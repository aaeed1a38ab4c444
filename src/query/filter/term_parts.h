/* What the files that compile terms share. Given a NULL term, each of these returns NULL. */
#pragma once

#include "query/filter/term.h"

#define term_fail(program, expr, ...) \
    ((Term *)expr_fail(expr, (program)->failure ? NULL : &(program)->failure, __VA_ARGS__))

Term *term_new(Program *program, const Expr *expr, TermType type);
Term *term_constant(Program *program, const Expr *expr, TermType type, uint64_t value);
Term *term_map(Term *operand, TermType type, TermMap *map);

/* The column's values as they are stored. */
Term *term_column(Program *program, const Expr *expr, int column);

/* Applies an operator to operands whose types suit it. The last ones may be absent. */
Term *term_operate(const Expr *expr, Operator operation, TermType type, Term *left, Term *right);

/* Fails unless the term is a number, or a whole one. */
Term *term_need_number(Term *term);
Term *term_need_integer(Term *term);

Term *term_compile_name(Program *program, const Expr *expr);
Term *term_compile_call(Program *program, const Expr *expr);

/* Whether a name means a column, of the table's own or a worked-out one. */
bool program_knows_name(const Program *program, const char *name);

/* A condition, in which a bare string stands for `name == STRING`. */
Term *term_compile_selection(Program *spans, const Expr *condition);

/* inside(TABLE, CONDITION); with `in_any_thread`, during(TABLE, CONDITION). */
Term *term_compile_span_test(Program *program, const Expr *call, bool in_any_thread);

TermCompute compute_operation;
