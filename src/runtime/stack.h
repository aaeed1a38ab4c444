/* Walks the calling thread's stack, and names it to the recorder by a token. */
#pragma once

#include "channel/ring_writer.h"
#include "runtime/stack_shape.h"
#include "unwind/frames.h"

enum { SHAPE_BITS = 9, READABLE_PAGES = 64, PLAIN_STACKS = 1 << 11 };

/* A ring, and what its writer needs to put stacks in it. One caller at a time. */
typedef struct Sender {
    RingWriter writer;
    uint64_t salt; /* changes with the ring, whose reader knows none of the old tokens */
    uint32_t send_count;
    uintptr_t readable_pages[READABLE_PAGES]; /* as found during this walk */
    bool knows_pages;
    bool lacked_cfi;
    bool is_edited; /* `walk` holds the stack, and not only `trace` */
    bool varies;    /* the same native frames may be another stack next time */
    StackWalk walk;
    CfiTable cfi;
    Backtrace trace;
    uint64_t addresses[MAX_RUNTIME_DEPTH];
    RawFrame frames[MAX_RUNTIME_DEPTH];
    uint64_t sent[STACK_TOKENS]; /* the hash of the stack that each token stands for */
    StackShape shapes[1 << SHAPE_BITS];
    /* These two are touched only for a language. */
    uint64_t plain[PLAIN_STACKS]; /* hashes of native stacks that have no signal handler */
    uint64_t slots[MAX_RUNTIME_DEPTH];
} Sender;

/* Call when the sender has a new ring. */
void sender_reset(Sender *sender);

/* For a hook. Leaves out the runtime's own frames. Returns 0 if the stack could not be sent.
 * `caller` is the hook's return address, which only helps to guess the stack's shape. */
uint32_t stack_of_call(Sender *sender, const Registers *registers, const void *caller);

/* Likewise, but it ends in the innermost frame of a language, whose editor has given the `fingerprint`. That
 * spares the walk of all that the interpreter has called since. `floor` is as for stack_shape_learn, and in
 * the native frame that runs that one. Not for a signal handler. */
uint32_t stack_of_line(Sender *sender, uint64_t floor, uint64_t fingerprint);

/* For a signal handler, given the state that it interrupted. */
uint32_t stack_of_interruption(Sender *sender, const Registers *registers);

/* Leaves a function out where it is the innermost of a call's stack, as operator new is of
 * malloc's. */
void stack_hide_function(const void *function);

/* Those of this process. A fork keeps them. */
extern __attribute__((visibility("hidden"))) FrameEditors stack_editors;

/* Has a language edit every stack from now on. It gets 32 KiB of stack, with signals blocked. The
 * context of its walk's memory is the Sender. */
void stack_add_editor(const FrameEditor *editor, void *process);
