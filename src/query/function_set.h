/* Gives each function one id across recordings, and finds the functions at a frame. */
#pragma once

#include "format/stack_dictionary.h"

/* Two functions are the same if all three are. None is NULL. */
typedef struct Function {
    const char *name;
    const char *image;       /* the file's name without its folder, or "" */
    const char *declared_in; /* tells apart static functions of one name; or "" */
} Function;

typedef struct FunctionSet FunctionSet;

/* With `by_name_alone`, image and source file are dropped. */
FunctionSet *function_set_new(bool by_name_alone);
void function_set_free(FunctionSet *set);

/* Ids run from 0 to the count, less one. */
size_t function_set_count(const FunctionSet *set);
const Function *function_set_get(const FunctionSet *set, uint32_t id);

/* Gives the ids of a frame's function and of those inlined there, outermost first: at least one.
 * They are valid until the next call. Finish with one recording before starting on another. */
size_t function_set_at_frame(FunctionSet *set, Recording *recording, uint32_t frame,
                             const uint32_t **ids);
