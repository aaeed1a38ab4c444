/* Keeps the unpacked sections of system debug files in the user's cache folder, since inflating libc's
 * would otherwise be most of what a recording costs at its start. Any thread may call these. */
#pragma once

#include "symbols/files/binary.h"

/* Each names a section by where it is stored in its file, and by its size once it is unpacked. */

/* Returns NULL unless the cache has it, undamaged. */
GBytes *section_cache_find(const Binary *binary, uint64_t offset, uint64_t size);

/* It does nothing if the section is not worth keeping, or the folder cannot be written. */
void section_cache_keep(const Binary *binary, uint64_t offset, GBytes *contents);
