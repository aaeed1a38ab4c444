/* The names that place a row in the spans of another table: `zone`, `collection` and
 * `collections_before`. */
#pragma once

#include "query/filter/term.h"

typedef struct SpanName SpanName;

/* Returns NULL unless the name is one of them, and the program's table can have it. */
const SpanName *span_name_find(const Program *program, const char *name);

/* Adds the names that the program's table can have. */
void span_names_list(const Program *program, GPtrArray *names);

Term *span_name_compile(const SpanName *name, Program *program, const Expr *expr);
