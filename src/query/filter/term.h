/* Expressions tied to one table of one recording. A term is worked out for a block of rows at a
 * time, so that choosing what to do costs little beside doing it. */
#pragma once

#include "format/row_reader.h"
#include "query/filter/formula.h"
#include "query/frames/frame_names.h"

enum { BLOCK_ROWS = 512, MAX_TERM_OPERANDS = 3 };

/* Every value is held in a uint64_t. */
typedef enum TermType {
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_REAL, /* the bits of a double */
    TYPE_TEXT, /* a pointer, good while the recording and the formula live */
    TYPE_STACK,
} TermType;

typedef struct Term Term;

/* What terms are compiled for, and their owner. */
typedef struct Program {
    Recording *recording;
    const Table *table;
    int stack_column; /* or -1 */
    const FrameStyle *style;
    uint64_t wanted; /* the columns that the terms read */
    GPtrArray *terms;

    const RowBuffer *rows; /* the current block */
    size_t first;
    size_t count;
    uint64_t block_number;
    GError *failure; /* the first, in compiling or evaluating */
} Program;

/* `in` has the operands' values. Only rows where `active` is not 0 may fail; NULL means all. */
typedef void TermCompute(Term *term, const uint64_t *const *in, const uint64_t *active);

/* Gives the value of a term that depends on one operand alone. */
typedef uint64_t TermMap(const Term *term, uint64_t value);

typedef bool TermNaming(const char *text, const char *name);

struct Term {
    Program *program;
    const Expr *expr; /* for the caret */
    TermType type;
    const char *unit;     /* "ns", "bytes" or "" */
    const Column *column; /* if it is a column, unchanged */
    bool is_condition;    /* it is 0 or 1 */
    TermNaming *naming;   /* if its text equals shorter names for itself too */

    Operator operation;
    TermCompute *compute; /* NULL for a constant or a column */
    TermMap *map;
    Term *operands[MAX_TERM_OPERANDS];
    uint64_t parameter;
    void *state;
    GDestroyNotify free_state;

    uint64_t block_number; /* that `values` are for */
    uint64_t values[BLOCK_ROWS];
};

/* `stack` names the column that tests on the stack read; NULL chooses the usual one. */
Program *program_new(Recording *recording, const Table *table, const char *stack,
                     const FrameStyle *style);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* These set the program's failure when they return NULL. */
Term *term_compile(Program *program, const Expr *expr);
Term *term_compile_condition(Program *program, const Expr *expr);

/* Returns the term as text: itself, an enum's state, a stack's frames, or the name of a process or
 * thread. NULL, with no failure, if it is a plain number. */
Term *term_as_text(Term *term);

/* Moves to the block of rows that starts at `first`. Returns how many it has. */
size_t program_load(Program *program, const RowBuffer *rows, size_t first);

/* Returns the term's values in the current block. Only `active` rows can fail; NULL means all. */
const uint64_t *term_values(Term *term, const uint64_t *active);

static inline double real_of_bits(uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline uint64_t bits_of_real(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline const char *text_of_bits(uint64_t bits)
{
    return (const char *)(uintptr_t)bits;
}
