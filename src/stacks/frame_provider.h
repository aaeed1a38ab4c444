/* How a language takes part in the path from a raw stack to an interned one:
 *
 *     walk --> edit --> intern --> place
 *
 * The walk is native. Editors then change its frames, wherever it was made. Interning asks each
 * frame's provider what it stands for. Placing rewrites the result by what the thread is doing. */
#pragma once

#include "stacks/image.h"
#include "stacks/stack_windows.h"
#include "unwind/frames.h"

/* Whose stack it is, and how it was read. */
typedef struct StackOrigin {
    struct AddressSpace *space;
    struct ThreadStacks *cache;
    uint32_t thread; /* the id */
    uint64_t time;
    WalkMoment moment;
} StackOrigin;

/* Any function may be NULL. `state` is what the provider was added with. `process` is its state for
 * one process, until that calls exec or ends. */
typedef struct FrameProvider {
    uint16_t language; /* of the frames that `push` takes */
    /* Called once for each image. Returns NULL unless the image holds the language's code; or else
     * what is known of it, which the provider keeps alive. */
    void *(*recognise)(void *state, const Image *image);
    /* Whether such an image is seen so seldom that its lines are not worth reading. */
    bool (*needs_no_lines)(void *known);
    /* Called for each process that maps such an image, at `bias` above the file's addresses.
     * Returns `process`. Without it, `process` is what `recognise` returned. */
    void *(*attach)(void *state, void *known, uint64_t bias);
    void (*detach)(void *process);
    /* For the walks that are made outside the program. */
    FrameEditor editor;
    /* Returns `stack` with what the frame stands for on top: any number of frames. `caller` is the
     * frame outside it, or NULL. Here `process` is NULL if the provider is not attached. */
    uint32_t (*push)(void *state, void *process, uint32_t stack, const RawFrame *frame,
                     const RawFrame *caller);
    bool is_stable; /* what `push` does depends on the frame's address alone, and may be cached */
    /* Returns the stack as the user thinks of it. Its result is never cached. */
    uint32_t (*place)(void *state, void *process, const StackOrigin *origin, uint32_t stack);
    /* Corrects a stack that the runtime has walked with no editor of the language's. */
    void (*mend)(void *process, RawStack *stack);
    /* For a language whose threads switch from one stack to another, or keep frames on the heap. */
    WindowFinder (*window_finder)(void *process);
} FrameProvider;
