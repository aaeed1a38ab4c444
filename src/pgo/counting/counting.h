/* The library that `kymo cc --count` links in. Each executable and shared library, called an image,
 * has a hidden copy of its own. It must link against glibc 2.17, which is the sysroot of some
 * compilers. See docs/feedback.md. */
#pragma once

#include "base/system_call.h"
#include "pgo/area/count_area.h"

#include <limits.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

enum { OBJECT_CACHE_SLOTS = 4096 };

/* What the images of one process share. A fork copies it. */
typedef struct CountingProcess {
    CountArea *area;
    uint32_t image_count; /* those that are loaded now */
    bool is_left_out;
    char folder[PATH_MAX];                     /* where its recording is to go */
    uint64_t object_cache[OBJECT_CACHE_SLOTS]; /* a hash, with an object's id in its low bits */
    uint64_t *mapped[MAX_AREA_BLOCKS];         /* where each block is, or NULL */
} CountingProcess;

typedef struct CountingImage {
    CountingProcess *process; /* NULL if there is no area to count in */
    uint32_t index;           /* in the area's images */
    size_t block_bytes;
} CountingImage;

extern CountingImage kymo_counting_image;
extern CountedUnit counted_units[] __asm__("__start_" COUNTED_UNITS_SECTION);
extern CountedUnit counted_units_end[] __asm__("__stop_" COUNTED_UNITS_SECTION);

/* What compiled code uses. It calls __kymo_attach_1 where it finds that its thread has no cells. */
extern __thread uint64_t *__kymo_cells;
void __kymo_attach_1(void);
void __kymo_count_value(ValueTable *table, uint64_t value);
void __kymo_count_target(ValueTable *table, uint64_t address);
void __kymo_count_stride(StrideCells *cells, uint64_t address);
void __kymo_enter_loop(LoopCells *cells, uint64_t *trips);
void __kymo_count_trip(LoopCells *cells, uint64_t *trips);
void __kymo_leave_loop(LoopCells *cells, uint64_t *trips);

/* Returns the process's state, which the first image makes; or NULL. */
CountingProcess *kymo_counting_find_process(void);

/* Returns zeroed pages of the process's own, at `address` unless that is NULL; or NULL. */
void *kymo_counting_map_private(void *address, size_t bytes);

/* Returns the offset of new room in the area, or 0. */
uint64_t kymo_counting_reserve(CountArea *area, size_t bytes);

/* Returns a new mapping of a part of the area, or NULL. */
void *kymo_counting_map(CountArea *area, uint64_t offset, size_t bytes);
size_t kymo_counting_whole_pages(size_t bytes);

/* Gives the calling thread a block of this image's. Returns its cells, or NULL. With an `address`,
 * the block replaces the memory there. */
uint64_t *kymo_counting_take_block(void *address);

/* Writes a recording of this process's blocks, and of those that dead processes have left. */
void kymo_counting_write(CountingProcess *process);

/* Whether the block belongs to a process or thread that has ended. */
bool kymo_counting_is_orphan(const AreaBlock *block, uint64_t owner, uint64_t pid_namespace);
uint64_t kymo_counting_pid_namespace(void);

/* Adds gcc's own counters to the cells, or takes them off. */
void kymo_counting_add_arcs(uint64_t *cells, int sign);

/* Learns where the image lies, so that calls within it are quick to count, and how to find others. */
void kymo_counting_locate_image(void);

static inline uint32_t published_count(const uint32_t *count, uint32_t limit)
{
    uint32_t seen = __atomic_load_n(count, __ATOMIC_ACQUIRE);
    return seen < limit ? seen : limit;
}

#pragma GCC visibility pop
