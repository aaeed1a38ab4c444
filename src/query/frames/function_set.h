/* Says when two frames are in the same function, and gives each function one id across recordings.
 * Reports, exports and the page all go by this. */
#pragma once

#include "query/frames/frame_names.h"

/* Two functions are the same if their first five members are. So a function stays the same when its image is
 * rebuilt or moved, and in each copy that a compiler makes of it.  */
typedef struct Function {
    const char *name;
    const char *image;       /* the file's name without its folder, or "" */
    const char *declared_in; /* tells apart static functions of one name; or "" */
    const char *build;       /* tells apart images of one name in one recording; mostly "" */
    uint32_t line;
    const char *image_path; /* these two are of the first frame that had it; or NULL */
    const char *source;
} Function;

/* Returns enough of a name for function_has_name. */
static inline FrameName function_as_name(const Function *function)
{
    return (FrameName){function->name, "", function->image_path, function->image, function->source};
}

/* What a row stands for. The members that do not tell rows apart are left empty. */
typedef enum Grain {
    GRAIN_FUNCTION,
    GRAIN_LINE,           /* `declared_in` is the file that the line is in */
    GRAIN_IMAGE,          /* `name` is the image's, or the label of a frame that has none */
    GRAIN_NAME,           /* for a format that has nothing but names */
    GRAIN_NAME_AND_IMAGE, /* to match builds that were made in different folders */
} Grain;

typedef struct FunctionSet FunctionSet;

FunctionSet *function_set_new(void);
void function_set_free(FunctionSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionSet, function_set_free)

/* Returns the function's id. Ids count from 0, in the order in which functions were first added.
 * The set does not copy text, so it must not outlive the recordings. */
uint32_t function_set_add(FunctionSet *set, const Function *function);

/* Likewise, for the function that a frame of the recording shows. */
uint32_t function_set_add_name(FunctionSet *set, Recording *recording, const FrameName *name,
                               Grain grain);

size_t function_set_count(const FunctionSet *set);
const Function *function_set_get(const FunctionSet *set, uint32_t id);
