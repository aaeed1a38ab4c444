/* Tells the user's own code from that of libraries, in any language, by where it is. */
#pragma once

#include "format/stack_dictionary.h"

/* Whether a source file or an extension module is in Python's standard library. */
bool path_is_standard_python(const char *path);

/* Whether a method is of the JDK, or of another JVM language's standard library. */
bool name_is_standard_java(const char *function);

/* Whether it surely is, by its name or its place. The two paths may be NULL. */
bool function_is_of_library(const char *function, const char *file, const char *image);

/* Returns how many of a frame's functions there are up to the innermost that is the user's; or 0. */
size_t frame_own_count(Recording *recording, uint32_t frame);

/* Whether any frame of the stack is the user's. */
bool stack_has_own_code(Recording *recording, uint32_t stack);
