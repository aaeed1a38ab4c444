/* Changes what the loader has made of the runtime's own imports and exports. */
#pragma once

#include <stddef.h>

/* Points the runtime's calls of the C library straight at it. Otherwise they would reach whatever
 * the program has put in between, such as a sanitizer, from a handler or a thread that it does not
 * know. Call it before any other function of the C library. */
void linkage_bind_to_libc(void);

/* Takes hooks out of the runtime's symbol table, so that dlsym and the libraries that are loaded
 * later find what they would without the runtime. Callers that are bound already still come. */
void linkage_withdraw(const char *const *names, size_t count);

/* Likewise, for one set of hooks that a library which is loaded later may need. */
void linkage_withdraw_until_dlopen(const char *const *names, size_t count);

/* Call before dlopen. */
void linkage_expect_library(void);
