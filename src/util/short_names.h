/* The short names by which a user may call a function, an image or a file. */
#pragma once

#include <stdbool.h>

/* A name may leave out parameters and template arguments: "Set::add" names "Set<int>::add(int)". */
bool function_is_called(const char *function, const char *name);

/* "/lib/libc.so.6" is named by itself, by "libc.so.6" and by "libc". */
bool image_has_name(const char *path, const char *name);

/* Whether `tail` is the path, or its last components. */
bool path_ends_with(const char *path, const char *tail);

/* Returns the last component of a path. */
const char *path_tail(const char *path);
