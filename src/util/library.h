/* Loads a large library only when it is used, since linking it would slow every start of kymo. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For a macro that lists a library's functions: a struct of pointers to them, and their names. */
#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function,

/* Fills `pointers`, a struct of LIBRARY_POINTER, by `names`, which ends with NULL.
 * Returns NULL, or else what went wrong. */
const char *library_load(const char *file, const char *const *names, void *pointers);
