/* Writes the dictionaries of frames and stacks, each entry once. One thread at a time. */
#pragma once

#include "format/writer.h"
#include "tables/stacks.h"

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

/* A run that never ends may meet new stacks without end. So a stack can be leased in place of held:
 * its id is then good only for rows that are added before the sources next settle, unless it is
 * renewed in each epoch. Ids are given again after a sweep, so only a diverted writer may sweep. */

/* While this is on, the stacks that are pushed or used are leased. Pairs of calls may nest. */
void stack_writer_lease(StackWriter *stacks, bool is_on);

/* For a stack that was found without a push: holds it for good, or renews its lease. */
void stack_writer_use(StackWriter *stacks, uint32_t stack);
void stack_writer_hold(StackWriter *stacks, uint32_t stack);

/* A cache of stacks is good for one epoch. */
uint32_t stack_writer_epoch(const StackWriter *stacks);

/* Begins an epoch at `time` if enough stacks are new to be worth a sweep, and says whether it did. */
bool stack_writer_begin_epoch(StackWriter *stacks, uint64_t time);

/* Forgets the stacks whose leases ran out before `time`. */
void stack_writer_sweep(StackWriter *stacks, uint64_t time);
