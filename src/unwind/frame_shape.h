/* What machine code tells about where a frame pointer points, when its register is unknown. */
#pragma once

#include "unwind/machine_code.h"

enum {
    FRAME_ALIGNMENT = 16, /* of sp at a call, and so of fp */
    STUB_BYTES = 12,      /* how much of a function code_is_stub needs */
};

typedef struct FrameShape {
    bool has_frame_pointer; /* the code sets one up */
    bool is_dynamic;        /* sp may also move by amounts that are known only at run time */
    uint64_t saved_bytes;   /* pushed below fp, straight after it was set */
    uint64_t local_bytes;   /* subtracted from sp after that */
} FrameShape;

/* `code` is a whole function, or as much of its start as could be had. */
FrameShape frame_shape_of(const uint8_t *code, size_t size);

/* Given the bytes before a return address, returns the target of a direct call there, or 0. */
uint64_t code_call_target(const uint8_t code[CALL_BYTES], uint64_t return_address);

/* Whether a function does nothing but jump to another, as a PLT entry does. */
bool code_is_stub(const uint8_t code[STUB_BYTES]);
