/* Turns linker names into the names that programmers wrote. */
#pragma once

/* Demangling takes stack in proportion to the name: give the calling thread this much. */
enum { DEMANGLE_STACK_BYTES = 32 << 20 };

/* Demangles C++ and Rust, and takes off symbol versions and the suffixes of a compiler's clones
 * (.cold, .isra.0), so that all parts of a function share a name. Free the result with g_free. */
char *demangle(const char *name);
