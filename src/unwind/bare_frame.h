/* The evidence for the shape of a frame that has no CFI, for both the recorder and the runtime.
 * Async-signal-safe if the callbacks are. */
#pragma once

#include "unwind/machine_code.h"

/* The dynamic loader's entry code has no CFI and no size, and is shorter than this. */
enum { ENTRY_CODE_BYTES = 128 };

typedef struct CodeReader {
    bool (*read)(void *context, uint64_t address, void *out, size_t size);
    bool (*is_code)(void *context, uint64_t address); /* NULL if `read` reads nothing else */
    void *context;
    uint64_t most_scanned_bytes; /* of a frame, in looking for return addresses */
} CodeReader;

/* Whether code of this size, with this many entries of CFI, was built with CFI. */
bool cfi_is_throughout(uint64_t code_bytes, size_t function_count);

bool code_follows_call(const CodeReader *reader, uint64_t address);
bool code_is_return_address(const CodeReader *reader, uint64_t word);

bool frame_is_signal_return(const CodeReader *reader, const CodeQuestion *question);
bool frame_has_return_address_on_top(const CodeReader *reader, const CodeQuestion *question);

/* If fp were an outer function's, this one's return address would lie between sp and fp. If none
 * does, returns the word that is then its return address; else 0. */
uint64_t frame_return_by_pointer(const CodeReader *reader, const CodeQuestion *question);

/* For a function that keeps a frame pointer. */
CodeKind frame_kind_with_pointer(const CodeReader *reader, const CodeQuestion *question);

/* Returns the part of the memory's chain that begins at these registers' fp, which may be empty. */
FrameChain frame_chain_from(const StackMemory *memory, const Registers *registers);
