/* The runtime's own memory, which stays clear of the program's limits. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct MemoryRange {
    uintptr_t start;
    uintptr_t end;
} MemoryRange;

/* Returns zeroed pages, or NULL. No hook sees them, mlockall passes them over, and they do not
 * count towards `ulimit -d`. A process can have a few dozen such mappings. */
void *runtime_map(size_t size);
void runtime_unmap(void *start, size_t size);

/* Likewise, for pages that the kernel zeroes in the child of a fork. */
void *runtime_map_per_process(size_t size);

/* Whether so many bytes are a small part of a limit on address space. */
bool memory_fits_in(uint64_t limit_bytes, size_t size);

/* The soft limit, `ulimit -v`. */
uint64_t memory_limit_bytes(void);

/* Counts a range as the runtime's, in place of any other that has the same start. */
void memory_claim(const void *start, size_t size);

/* Returns the lowest range of the runtime's that ends above an address, or one that starts at
 * UINTPTR_MAX. */
MemoryRange memory_next_own(uintptr_t address);

/* Says whether mlockall now applies to new mappings. */
void memory_set_locks_future(bool locks_future);

/* Whether the kernel can read the page at an address. False too if it may not be asked. */
bool memory_is_readable(const void *address);
