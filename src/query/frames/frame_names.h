/* What a frame is called: its function and those inlined there, in the style that was asked for. */
#pragma once

#include "format/stack_dictionary.h"
#include "util/short_names.h"

/* Zeroed memory is the plain style. */
typedef struct FrameStyle {
    bool hides_inlined;
    bool shows_mangled;
    bool keeps_own_code; /* a library's frames are a part of the user's line that led to them */
    GPtrArray *hidden_images; /* names of images that are one row each; or NULL */
    GPtrArray *api_images;    /* names of images that show only their entry points; or NULL */
} FrameStyle;

/* No text is NULL. All of it lives as long as the recording. */
typedef struct FrameName {
    const char *function;
    const char *mangled;
    const char *image_path;
    const char *image; /* without its folder */
    const char *declared_in;
    const char *unit;
    const char *file;
    uint32_t line;
    bool is_folded; /* it stands for more code than that at its address */
} FrameName;

/* Returns the file that a function is in. With line tables alone it has no declaration, and the file of
 * its line stands in. That holds only if its unit was read: if not, the line may be of a function inlined there. */
static inline const char *frame_source(const FrameName *name)
{
    return *name->declared_in || !name->unit || !*name->unit ? name->declared_in : name->file;
}

/* Returns how many functions the frame shows: at least 1. */
size_t frame_name_count(const FrameStyle *style, Recording *recording, uint32_t frame);

/* Depth 0 is the real function, and the last is the innermost of those inlined. */
FrameName frame_name(const FrameStyle *style, Recording *recording, uint32_t frame, size_t depth);
FrameName frame_innermost(const FrameStyle *style, Recording *recording, uint32_t frame);

/* Whether the style shows the stack's last frame as a part of its caller. */
bool stack_is_folded(const FrameStyle *style, Recording *recording, uint32_t stack);

/* Returns the frame that is charged with the stack's own weight. */
uint32_t stack_leaf(const FrameStyle *style, Recording *recording, uint64_t stack);

/* Returns "root;...;leaf". Free it with g_free. */
char *stack_text(const FrameStyle *style, Recording *recording, uint64_t stack);

/* As function_is_called, and its linker name names it too. After the name may come its image or its source file, or
 * both, each after an @. */
bool function_has_name(const FrameName *function, const char *name);
