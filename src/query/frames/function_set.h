/* Gives each function one id across recordings, and finds the functions at a frame. */
#pragma once

#include "query/frames/frame_names.h"

/* Two functions are the same if all members are. No text is NULL. */
typedef struct Function {
    const char *name;
    const char *image;       /* the file's name without its folder, or "" */
    const char *declared_in; /* tells apart static functions of one name; or "" */
    uint32_t line;
} Function;

/* What counts as one function. The members that do not tell them apart are left empty. */
typedef enum Grain {
    GRAIN_FUNCTION,
    GRAIN_NAME,
    GRAIN_NAME_AND_IMAGE,
    GRAIN_IMAGE, /* `name` is the image's, or the label of a frame that has none */
    GRAIN_LINE,  /* `declared_in` is the file that the line is in */
} Grain;

typedef struct FunctionSet FunctionSet;

FunctionSet *function_set_new(Grain grain, const FrameStyle *style);
void function_set_free(FunctionSet *set);

/* Ids run from 0 to the count, less one. */
size_t function_set_count(const FunctionSet *set);
const Function *function_set_get(const FunctionSet *set, uint32_t id);

/* Gives the ids of a frame's function and of those inlined there, outermost first: at least one.
 * They are valid until the next call. Finish with one recording before starting on another. */
size_t function_set_at_frame(FunctionSet *set, Recording *recording, uint32_t frame,
                             const uint32_t **ids);
