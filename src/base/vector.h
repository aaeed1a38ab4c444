/* Lets a hot loop use the processor's widest vectors, chosen when the program is loaded. */
#pragma once

#if defined(__x86_64__) && !defined(__clang__)
#define WITH_WIDE_VECTORS __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif
