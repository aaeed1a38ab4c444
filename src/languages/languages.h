/* The list of the languages that a RawFrame can have. */
#pragma once

#include "unwind/frames.h"

typedef enum Language {
    LANGUAGE_KERNEL = LANGUAGE_NATIVE + 1,
    LANGUAGE_JAVA,
    LANGUAGE_PYTHON,
} Language;
