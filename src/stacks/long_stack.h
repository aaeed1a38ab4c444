/* Completes a stack that runs past the end of a sample's copy, where that can be verified.
 *
 * The rest is read from the live thread, a little after the sample. It is believed if the frames
 * at the end of the copy still hold the same return addresses, and it agrees with what was last
 * seen above those frames. If the thread has moved on, that earlier tail is used instead. */
#pragma once

#include "unwind/walk.h"

#include <sys/types.h>

/* What has been learned about one thread's long stacks. */
typedef struct LongStacks LongStacks;

LongStacks *long_stacks_new(void);
void long_stacks_free(LongStacks *stacks);

typedef struct CutSample {
    const Registers *registers;
    const StackMemory *copy;
    pid_t task; /* 0 if there is no live thread to read */
    uint64_t time;
    uint64_t leaf_start;  /* where the innermost function starts, or 0 */
    uint64_t switch_mark; /* as its walk gave */
} CutSample;

/* `trace` holds the walk of the copy, which ended as WALK_OUT_OF_MEMORY. Returns whether it now
 * holds the whole stack; if not, it is as it was. `slots` is scratch of the trace's capacity.
 * `read_error` gets the errno if the thread could not be read at all. */
bool long_stacks_complete(LongStacks *stacks, const Unwinder *unwinder, const CutSample *sample,
                          Backtrace *trace, uint64_t *slots, int *read_error);
