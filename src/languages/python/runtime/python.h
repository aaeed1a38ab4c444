/* The interpreter in this process, for the files of this folder. */
#pragma once

#include "languages/python/frame_chain.h"
#include "runtime/runtime.h"

#include <link.h>

typedef struct LoadedPython {
    Interpreter interpreter;
    const struct link_map *object; /* NULL until it has begun, and once it has been unloaded */
    bool is_in_program;            /* and not in a library */
    unsigned closers;              /* the threads in dlclose, which may be unloading it */
    uint64_t (*this_thread_state)(void);
    bool sees_frees; /* of code objects, which it counts */
    uint64_t freed_codes;
} LoadedPython;

extern RUNTIME_HIDDEN LoadedPython loaded_python;

/* Returns the address of one of the interpreter's functions, or NULL. */
void *python_export(const char *name);

/* As runtime_stack. What the interpreter allocates by itself belongs to the line that is running. */
uint32_t python_stack_of_object(RuntimeThread *thread, const void *caller);

/* Each is called when the interpreter is about to start, inside the runtime. */
void python_stack_begin(void);
void python_heap_begin(void);
void python_gc_begin(void);
