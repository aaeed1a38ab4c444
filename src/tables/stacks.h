/* The dictionary tables, which give stacks their frames and frames their names. */
#pragma once

#include "tables/schema.h"

enum { IMAGE_ID, IMAGE_PATH, IMAGE_BUILD_ID, IMAGE_SIZE, IMAGE_MODIFIED };
extern const Table images_table;

/* Files store a kind by its place in this list, so a new one goes at the end. */
/* clang-format off */
#define EACH_FRAME_KIND(KIND)                                       \
    KIND(FRAME_NATIVE, "native", "Code in an image")                \
    KIND(FRAME_GENERATED, "generated", "Code made at run time")     \
    KIND(FRAME_JAVA, "java", "A Java method")                       \
    KIND(FRAME_SYNTHETIC, "synthetic", "A label in square brackets, such as [kernel]") \
    KIND(FRAME_PYTHON, "python", "A line of a Python function")
/* clang-format on */

#define FRAME_KIND_CONSTANT(constant, name, doc) constant,
typedef enum FrameKind { EACH_FRAME_KIND(FRAME_KIND_CONSTANT) } FrameKind;

enum { FRAME_ID, FRAME_KIND, FRAME_IMAGE, FRAME_OFFSET };
extern const Table frames_table;

enum { STACK_ID, STACK_PARENT, STACK_FRAME };
extern const Table stacks_table;

enum {
    SYMBOL_FRAME,
    SYMBOL_DEPTH,
    SYMBOL_FUNCTION,
    SYMBOL_MANGLED,
    SYMBOL_DECLARED_IN,
    SYMBOL_FILE,
    SYMBOL_LINE,
    SYMBOL_UNIT,
};
extern const Table symbols_table;

/* The names of the synthetic frames. */
#define KERNEL_IMAGE_PREFIX "[kernel" /* of its own image, and of each module's */
#define NAME_RUNTIME "[kymo]"
#define NAME_KERNEL "[kernel]"
#define NAME_UNSAMPLED "[unsampled]"
#define NAME_TRUNCATED "[truncated]"
#define NAME_UNKNOWN "[unknown]"
#define NAME_GENERATED "[generated]"
