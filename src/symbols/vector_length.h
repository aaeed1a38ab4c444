/* The length of x86-64 vector instructions. Capstone 4 does not know many of AVX-512's, which the C
 * library's string functions use; their encoding is regular enough to step over them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns the length of the VEX or EVEX instruction at `code`; 0 if it is neither, or is cut short. */
size_t vector_instruction_length(const uint8_t *code, size_t size);
