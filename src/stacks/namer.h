/* Names frames on a thread of its own, so that slow debug files never hold up the draining of
 * samples. Frames that must wait for a download go to a second one, and hold up no others.
 * All of these functions are for the one thread that owns the writer. */
#pragma once

#include "format/stack_writer.h"
#include "stacks/image.h"

typedef struct Namer Namer;

Namer *namer_new(Writer *writer, StackWriter *stacks);

/* Drops whatever is not named yet. The images must still be alive. */
void namer_free(Namer *namer);

/* See resolver_hurry. */
void namer_hurry(Namer *namer);

/* `function_start` is where CFI says that the address's function starts, or 0. */
void namer_request(Namer *namer, uint32_t frame, const Image *image, uint64_t address,
                   uint64_t function_start);

/* Writes the names that are ready, waiting up to `wait_ns` for the rest.
 * Returns how many frames are still to be named. */
size_t namer_collect(Namer *namer, uint64_t wait_ns);
