/* What is known of a file that holds CPython. Addresses are those of the file. */
#pragma once

#include "languages/python/interpreter.h"
#include "stacks/image.h"

typedef struct PythonImage {
    Interpreter interpreter;
    bool is_known;
    char *path;
    GArray *exports; /* of its functions, in order; or NULL if the file holds nothing but CPython */
    unsigned unknown_stacks; /* that have passed through an interpreter that is not known */
} PythonImage;

/* Returns NULL for any other file. */
PythonImage *python_image_new(const Image *image);
void python_image_free(PythonImage *image);

/* Whether code is the interpreter's, and not that of a program which has it linked in. */
bool python_image_owns(const PythonImage *image, uint64_t address);
