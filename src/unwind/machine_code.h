/* What machine code tells about its own frame, for code that has no CFI. Async-signal-safe. */
#pragma once

#include "unwind/walk.h"

enum {
    PROLOGUE_BYTES = 48,   /* how much of a function is searched for its frame set-up */
    INSTRUCTION_BYTES = 4, /* how much of an instruction code_kind_at needs */
    CALL_BYTES = 8,        /* how much code before an address code_ends_in_call needs */
};

/* Given a function's first bytes, tells the state of its frame at `offset` into it.
 * Returns CODE_OPAQUE if the function sets up no frame pointer. */
CodeKind code_kind_by_prologue(const uint8_t *code, size_t size, uint64_t offset);

/* Tells the state of the frame of a function that keeps a frame pointer, if it was interrupted
 * before this instruction. */
CodeKind code_kind_at(const uint8_t instruction[INSTRUCTION_BYTES]);

/* Whether the kernel's way back from a handler starts here, where no CFI describes that. */
bool code_returns_from_signal(const uint8_t code[CALL_BYTES]);

/* Whether these bytes end in a call, as those before a return address do. */
bool code_ends_in_call(const uint8_t code[CALL_BYTES]);

/* Whether they end in the call with which musl's clone starts a thread. */
bool code_starts_thread(const uint8_t code[CALL_BYTES]);
