/* Writes a stub's code: the call of the runtime, and the instructions that its jump has displaced. */
#pragma once

#include "channel/trace/plan.h"
#include "record/trace/decoder_x86_64.h"

/* `window` is the instructions that the jump covers, all movable, with a call only as the last. A probe is taken
 * before the one at `probe_at`. Returns false if the stub has no room. */
bool stub_write(Stub *stub, size_t index, const X86Instruction *window, size_t count,
                size_t probe_at);
