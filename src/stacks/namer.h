/* Names frames on a thread of its own, so that slow debug files never hold up the draining of
 * samples. Frames that must wait for a download go to a second one, and hold up no others.
 * All of these functions are for the one thread that owns the writer. */
#pragma once

#include "format/stack_writer.h"
#include "stacks/image.h"
#include "stacks/image_warnings.h"

typedef struct Namer Namer;

typedef struct NameRequest {
    uint32_t frame;
    const Image *image;
    uint64_t address;
    uint64_t function_start;   /* see image_function_start */
    const Image *caller_image; /* for folded code, with the address in it; or NULL */
    uint64_t return_address;
} NameRequest;

Namer *namer_new(Writer *writer, StackWriter *stacks, ImageWarnings *warnings);

/* Drops whatever is not named yet. The images must still be alive. */
void namer_free(Namer *namer);

/* See resolver_hurry. */
void namer_hurry(Namer *namer);

void namer_request(Namer *namer, NameRequest request);

/* Whether the frame was named by its address, though its file could be read. */
bool namer_lacks_symbol(const Namer *namer, uint32_t frame);

/* Writes the names that are ready, waiting up to `wait_ns` for the rest.
 * Returns how many frames are still to be named. */
size_t namer_collect(Namer *namer, uint64_t wait_ns);
