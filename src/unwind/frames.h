/* A stack between its walk and the recording, and how a language edits it. The same editor can run
 * in a signal handler, in a hook and in the recorder. Async-signal-safe if the editors are. */
#pragma once

#include "unwind/walk.h"

enum { LANGUAGE_NATIVE = 0, MAX_FRAME_EDITORS = 8 };

/* Only a frame's language says what its other fields mean. A native frame has just an address; but
 * see `wants_depths`. */
typedef struct RawFrame {
    uint64_t address; /* of an instruction, or of whatever the language knows a function by */
    uint32_t detail;  /* such as the index of a bytecode */
    uint16_t kind;
    uint16_t language; /* see languages/languages.h */
} RawFrame;

typedef enum StackEnd { STACK_WHOLE, STACK_CUT, STACK_TOO_DEEP } StackEnd;

typedef struct RawStack {
    RawFrame *frames; /* innermost first */
    size_t capacity;
    size_t count;
    StackEnd end;
} RawStack;

static inline StackEnd stack_end_of(WalkEnd end)
{
    if (end == WALK_COMPLETE)
        return STACK_WHOLE;
    return end == WALK_TOO_DEEP ? STACK_TOO_DEEP : STACK_CUT;
}

/* Adds native frames at the outer end, as many as fit. */
void raw_stack_append(RawStack *stack, const uint64_t *addresses, size_t count);

/* Puts a frame in front of the one at `index`. A full stack loses its outermost, and is too deep. */
void raw_stack_insert(RawStack *stack, size_t index, RawFrame frame);

/* Removes the native frames whose addresses pass a test. */
void raw_stack_drop(RawStack *stack, bool (*test)(const void *context, uint64_t address),
                    const void *context);

/* What can be read of the thread. */
typedef enum WalkMoment {
    WALK_IN_THREAD,    /* all: the editor runs in that thread, in a hook or a handler */
    WALK_STILL_THREAD, /* all, through the walk's memory: the thread is blocked or stopped */
    WALK_COPY,         /* only a copy of its stack, since it has run on */
} WalkMoment;

/* Where a native walk met code that an editor has claimed. */
typedef struct ClaimedFrame {
    uint64_t address; /* or 0 */
    Registers registers;
} ClaimedFrame;

typedef struct StackWalk {
    WalkMoment moment;
    const Unwinder *unwinder;
    const StackMemory *memory;
    const Registers *registers; /* of the innermost frame */
    ClaimedFrame claimed;       /* the outermost frame, if the walk has stopped for a claim */
    RawStack stack;
    int32_t task;    /* the live thread, for a walk from outside; or 0 */
    bool is_at_call; /* a hook walks, under no signal handler, so no frame is half built */
    bool
        has_gap; /* set by an editor that has reached the root past native frames that are missing */
    bool lacks_frames; /* set by an editor whose frames were there, and are not in a copy */
} StackWalk;

/* Walks on from a native frame that lies beyond a language's own, and adds what it finds. Unless
 * that reaches the root, it adds nothing and returns false. */
bool stack_walk_resume(StackWalk *walk, const Registers *registers);

/* `process` is the editor's own state for the process. Any function may be NULL. */
typedef struct FrameEditor {
    /* Whether a native walk must stop at this code, since only the language can cross it. */
    bool (*claims)(void *process, uint64_t address, bool is_in_image);
    /* Adds, replaces or removes frames, after every walk. Returns true if the result depends on
     * more than the native frames: no cache may then take equal native stacks to be equal. */
    bool (*edit)(void *process, StackWalk *walk);
    /* Answers the walk for code that the language has tables of its own for, or returns false. An
     * answer of CODE_OPAQUE is a claim. */
    bool (*describe)(void *process, const CodeQuestion *question, CodeInfo *info);
    /* For a hook, in place of `edit`: quickly hashes all that the result depends on besides the native
     * frames, or returns 0. Not for an editor that claims or describes code. */
    uint64_t (*fingerprint)(void *process);
    /* While it edits, the `detail` of each native frame is the low half of the address at which the
     * frame's part of the stack begins. That slows the walk. */
    bool wants_depths;
} FrameEditor;

/* The editors that are attached to one process. Other threads may use it while one adds to it. */
typedef struct FrameEditors {
    size_t count;
    bool wants_depths; /* so a Backtrace for them needs its `slots` */
    const FrameEditor *editors[MAX_FRAME_EDITORS];
    void *processes[MAX_FRAME_EDITORS];
} FrameEditors;

void frame_editors_add(FrameEditors *editors, const FrameEditor *editor, void *process);

/* For an Unwinder's `describe`. Returns whether an editor has answered. */
bool frame_editors_describe(const FrameEditors *editors, const CodeQuestion *question,
                            bool is_in_image, CodeInfo *info, ClaimedFrame *claimed);

/* Fills the walk's stack from the native one, and has each editor edit it. Returns whether any of
 * them returned true. */
bool frame_editors_edit(const FrameEditors *editors, const Backtrace *native, StackWalk *walk);
