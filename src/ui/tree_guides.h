/* The lines that draw a tree in text. Only a fork indents, so a long chain of calls stays narrow. */
#pragma once

#include "views/core/result.h"

/* Returns what goes before each row's name, as strings. */
GPtrArray *tree_guides(const Result *result, size_t depth_column, bool has_unicode);
