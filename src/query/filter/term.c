/* Makes terms and evaluates them. */
#include "query/filter/term_parts.h"

static void free_term(void *pointer)
{
    Term *term = pointer;
    if (term->free_state)
        term->free_state(term->state);
    g_free(term);
}

Program *program_new(Recording *recording, const Table *table, const char *stack,
                     const FrameStyle *style)
{
    Program *program = g_new(Program, 1);
    *program =
        (Program){recording, table, stack ? table_column(table, stack) : table_stack_column(table),
                  style, .terms = g_ptr_array_new_with_free_func(free_term)};
    return program;
}

void program_free(Program *program)
{
    g_ptr_array_unref(program->terms);
    g_clear_error(&program->failure);
    g_free(program);
}

size_t program_load(Program *program, const RowBuffer *rows, size_t first)
{
    program->rows = rows;
    program->first = first;
    program->count = MIN(rows->count - first, BLOCK_ROWS);
    program->block_number++;
    return program->count;
}

Term *term_new(Program *program, const Expr *expr, TermType type)
{
    Term *term = g_new0(Term, 1);
    term->program = program;
    term->expr = expr;
    term->type = type;
    term->unit = "";
    g_ptr_array_add(program->terms, term);
    return term;
}

Term *term_constant(Program *program, const Expr *expr, TermType type, uint64_t value)
{
    Term *term = term_new(program, expr, type);
    term->unit = expr->unit;
    for (size_t i = 0; i < BLOCK_ROWS; i++)
        term->values[i] = value;
    return term;
}

Term *term_column(Program *program, const Expr *expr, int column)
{
    Term *term = term_new(program, expr, TYPE_SIGNED);
    term->column = &program->table->columns[column];
    term->unit = term->column->unit;
    program->wanted |= COLUMN_BIT(column);
    return term;
}

/* Rows next to each other often have the same thread, or the same stack. */
static void compute_map(Term *term, const uint64_t *const *in, const uint64_t *active)
{
    (void)active;
    for (size_t i = 0; i < term->program->count; i++)
        term->values[i] =
            i && in[0][i] == in[0][i - 1] ? term->values[i - 1] : term->map(term, in[0][i]);
}

Term *term_map(Term *operand, TermType type, TermMap *map)
{
    if (!operand)
        return NULL;
    Term *term = term_new(operand->program, operand->expr, type);
    term->operands[0] = operand;
    term->compute = compute_map;
    term->map = map;
    return term;
}

Term *term_operate(const Expr *expr, Operator operation, TermType type, Term *left, Term *right)
{
    if (!left || (!right && operation < OP_NOT))
        return NULL;
    Term *term = term_new(left->program, expr, type);
    term->operation = operation;
    term->compute = compute_operation;
    term->operands[0] = left;
    term->operands[1] = right;
    term->is_condition = operation == OP_OR || operation == OP_AND || operation == OP_NOT ||
                         (operation >= OP_EQUAL && operation <= OP_AT_LEAST);
    return term;
}

/* As in C, `x && 1 / x` does not divide by zero: a later operand is active only where the first
 * leaves the answer open. The term's own values are free to hold that mask meanwhile. */
static const uint64_t *active_for(Term *term, size_t operand, const uint64_t *first,
                                  const uint64_t *active)
{
    if (!operand || term->compute != compute_operation || term->operation > OP_AND)
        return active;
    uint64_t flip = term->operation == OP_OR || operand == 2;
    for (size_t i = 0; i < term->program->count; i++)
        term->values[i] = (first[i] ^ flip) & (active ? active[i] : 1);
    return term->values;
}

const uint64_t *term_values(Term *term, const uint64_t *active)
{
    const Program *program = term->program;
    if (!term->compute && term->column)
        return program->rows->columns[term->column - program->table->columns] + program->first;
    if (!term->compute || term->block_number == program->block_number)
        return term->values;
    const uint64_t *in[MAX_TERM_OPERANDS] = {NULL};
    for (size_t i = 0; i < MAX_TERM_OPERANDS && term->operands[i]; i++)
        in[i] = term_values(term->operands[i], active_for(term, i, in[0], active));
    term->compute(term, in, active);
    term->block_number = program->block_number;
    return term->values;
}
