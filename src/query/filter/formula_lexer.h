/* Reads the words of a formula. What '/' means depends on its place, so the parser asks for the
 * kind of word that it expects. */
#pragma once

#include "query/filter/formula.h"

typedef struct Lexer {
    const Formula *formula;
    const char *at; /* never at a space */
    GError **error;
} Lexer;

Lexer lexer_for(const Formula *formula, GError **error);

static inline size_t lexer_offset(const Lexer *lexer)
{
    return (size_t)(lexer->at - lexer->formula->text);
}

/* Whether this sign or whole word comes next. */
bool lexer_sees(const Lexer *lexer, const char *word);

/* Steps over the sign or word if it comes next. */
bool lexer_takes(Lexer *lexer, const char *word);

/* Reads a number, string, pattern or name into `expr`. */
bool lexer_read_atom(Lexer *lexer, Expr *expr);
