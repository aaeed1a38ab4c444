/* One step of a walk, by whatever means the frame needs. Private to the unwinder. */
#pragma once

#include "unwind/walk.h"

typedef enum Step {
    STEP_COMPLETE = WALK_COMPLETE,
    STEP_OUT_OF_MEMORY = WALK_OUT_OF_MEMORY,
    STEP_TOO_DEEP = WALK_TOO_DEEP,
    STEP_BROKEN = WALK_BROKEN,
    STEP_NEEDS_REGISTER,
    STEP_OK,
} Step;

typedef struct Walk {
    const Unwinder *unwinder;
    const StackMemory *memory;
    Backtrace *trace; /* its last address is that of the current frame */
    Registers registers;
    bool is_interrupted;
    bool tracks_all_registers; /* use no compact rules, since they follow only pc, sp and fp */
    bool has_low_sp;           /* the callee's frame may be larger than is known */
    int stack_switches;
} Walk;

/* Moves to the caller of the current frame, and adds it to the trace. */
Step walk_step(Walk *walk);
