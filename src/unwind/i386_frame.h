/* The frames of a 32-bit x86 program, where CFI alone does not lead to the caller. */
#pragma once

#include "unwind/bare_frame.h"

/* Amends an answer of CODE_HAS_CFI or CODE_OPAQUE. `past_entry` is how far the code is after its
 * image's entry point. */
void i386_frame_describe(const CodeReader *reader, const CodeQuestion *question,
                         uint64_t past_entry, CodeInfo *info);
