/* The names `collection` and `collections_before`, which place any row among the garbage
 * collections of its process. */
#pragma once

#include "query/filter/term.h"

/* Adds those that the program's table can have. */
void add_collection_names(const Program *program, GPtrArray *names);
bool is_collection_name(const Program *program, const char *name);

Term *term_compile_collection(Program *program, const Expr *expr);
