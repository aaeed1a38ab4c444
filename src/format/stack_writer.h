/* Writes the dictionaries of frames and stacks, each entry once. One thread at a time. */
#pragma once

#include "format/tables_stacks.h"
#include "format/writer.h"

/* One function at a frame: the real one, or one that was inlined there. Any text may be NULL. */
typedef struct Symbol {
    const char *function;
    const char *mangled;
    const char *declared_in;
    const char *file;
    const char *unit;
    uint32_t line;
} Symbol;

typedef struct StackWriter StackWriter;

StackWriter *stack_writer_new(Writer *writer);
void stack_writer_free(StackWriter *stacks);

/* Adds a frame, and returns its id. Telling frames apart is up to the caller. */
uint32_t stack_writer_add_frame(StackWriter *stacks, FrameKind kind, uint32_t image,
                                uint64_t offset);

/* Names a frame, at any time after it was added. The real function comes first. */
void stack_writer_name_frame(StackWriter *stacks, uint32_t frame, const Symbol *symbols,
                             size_t count);

/* Returns the id of the synthetic frame with this name. */
uint32_t stack_writer_label(StackWriter *stacks, const char *name);

/* Returns the id of the stack in which `parent` (0 for none) has called `frame`. */
uint32_t stack_writer_push(StackWriter *stacks, uint32_t parent, uint32_t frame);

/* Returns the innermost frame of a stack that is not empty, and replaces it with its callers'. */
uint32_t stack_writer_pop(const StackWriter *stacks, uint32_t *stack);
