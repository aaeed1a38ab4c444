/* Recognises a build of CPython by its exported symbols. Async-signal-safe if the callbacks are. */
#pragma once

#include "languages/python/layout.h"

#include <stddef.h>

typedef struct PythonRange {
    uint64_t start;
    uint64_t size;
} PythonRange;

static inline bool code_range_has(PythonRange range, uint64_t address)
{
    return address - range.start < range.size;
}

typedef struct Interpreter {
    int minor; /* of version 3; or 0 if that is not known */
    bool is_free_threaded;
    uint32_t at[PYTHON_FIELD_COUNT];
    uint64_t runtime;   /* the address of _PyRuntime */
    uint64_t code_type; /* and of PyCode_Type */
    PythonRange loop;   /* the function that runs bytecode */
    PythonRange image;  /* all the code in its file; the caller's to set */
} Interpreter;

/* An executable or a library, in a file or in memory. */
typedef struct ExportReader {
    /* Gives a size of 0 unless the image defines the name. */
    PythonRange (*find)(void *context, const char *name);
    bool (*read)(void *context, uint64_t address, void *out, size_t size);
    void *context;
} ExportReader;

typedef enum InterpreterKind {
    NO_INTERPRETER,
    UNKNOWN_INTERPRETER, /* only `loop` and `minor` are set */
    KNOWN_INTERPRETER,
} InterpreterKind;

InterpreterKind interpreter_identify(const ExportReader *exports, Interpreter *interpreter);

/* Returns it as it is in a process that has mapped the file `bias` above its addresses. */
Interpreter interpreter_at(const Interpreter *interpreter, uint64_t bias);
