/* Names the kernel's functions, by the running kernel's symbols or by those in perf's cache. */
#pragma once

#include "import/import.h"

typedef struct KernelNames KernelNames;

/* `release` is that of the kernel that was profiled, or NULL. */
KernelNames *kernel_names_new(Import *import, const char *release);

/* Names the frames, and frees it. */
void kernel_names_finish(KernelNames *names);

/* Tells where one symbol was. The text must outlive `names`, and `build_id` may be NULL. */
void kernel_names_locate(KernelNames *names, const char *symbol, uint64_t address,
                         const char *build_id);

/* Returns `stack` with frames at these addresses on top, the innermost being first; or, where the
 * symbols cannot be had, with the one frame [kernel]. */
uint32_t kernel_names_push(KernelNames *names, uint32_t stack, const uint64_t *addresses,
                           size_t count);
