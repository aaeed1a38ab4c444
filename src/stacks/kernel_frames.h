/* The frames of the kernel's functions. A frame has its id at once, and its name once the symbols are
 * there. Its offset is from the start of the kernel or of its module, so no address is given away. */
#pragma once

#include "stacks/resolver.h"
#include "symbols/kernel_symbols.h"

typedef struct KernelFrames KernelFrames;

/* `build_id` may be NULL. */
KernelFrames *kernel_frames_new(Resolver *resolver, uint64_t start, const char *build_id);

/* What still has no name is named [kernel]. */
void kernel_frames_free(KernelFrames *frames);

void kernel_frames_add_module(KernelFrames *frames, const char *name, uint64_t start,
                              uint64_t size);

uint32_t kernel_frames_at(KernelFrames *frames, uint64_t address);

/* For a function that is known only by name. `module` may be NULL. */
uint32_t kernel_frames_named(KernelFrames *frames, const char *function, const char *module);

/* Names the frames that the symbols cover, which lie `shift` above them. Returns how many are left. */
size_t kernel_frames_name(KernelFrames *frames, const KernelSymbols *symbols, uint64_t shift,
                          bool takes_modules);

/* Names all that are left [kernel]. */
void kernel_frames_give_up(KernelFrames *frames);
