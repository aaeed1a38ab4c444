/* What depends on how HotSpot lays out its frames on one architecture. Async-signal-safe. */
#pragma once

#include "unwind/memory.h"
#include "unwind/registers.h"

#include <ucontext.h>

enum { JVM_FRAME_STAGES = 4 };

void jvm_frames_set_context(ucontext_t *context, const Registers *registers);

/* Gives the caller of code that has no frame, supposing it to be at one stage of building one. */
bool jvm_frames_leave_unframed(const Registers *top, const StackMemory *memory, int stage,
                               Registers *caller);

/* Given where a Java frame's return address into the call stub is kept, gives the stub's caller,
 * with a pc inside its call, and the address of the method that the stub called. */
bool jvm_frames_leave_call_stub(uint64_t slot, const StackMemory *memory, Registers *caller,
                                uint64_t *method);
