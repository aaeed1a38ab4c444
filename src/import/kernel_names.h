/* The provider of the kernel's frames. It names them by the running kernel's symbols or by those in perf's cache.
 * Where neither can be had, a run of them is the one frame [kernel]. */
#pragma once

#include "import/import.h"

typedef struct KernelNames KernelNames;

/* `release` is that of the kernel that was profiled, or NULL. */
KernelNames *kernel_names_new(Import *import, const char *release);

/* Names the frames, and frees it. */
void kernel_names_finish(KernelNames *names);

/* Tells where one symbol was. `build_id` may be NULL. */
void kernel_names_locate(KernelNames *names, const char *symbol, uint64_t address,
                         const char *build_id);
