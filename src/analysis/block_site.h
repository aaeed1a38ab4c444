/* Names a block of code that the compiler made into a function, such as a parallel region. */
#pragma once

#include "format/recording.h"

/* Returns "function (file.c:12)", with the function that the block was written in, as `label` finds
 * it. `stack` ends in the block, or in the call that started it. Free it with g_free. */
char *block_site_name(Recording *recording, const RowLabel *label, uint64_t stack);
