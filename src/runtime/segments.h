/* The executable segments of loaded objects, and the recorder's knowledge of them.
 * Async-signal-safe. */
#pragma once

#include "runtime/stack.h"

#include <dlfcn.h>
#include <link.h>

typedef struct LoadedSegment {
    uint64_t start; /* these three are whole pages, as mapped */
    uint64_t size;
    uint64_t file_offset;
    uint64_t entry; /* of the object, or 0 */
    bool is_loader;
    const struct link_map *object;
    const ElfW(Phdr) * headers;
    size_t header_count;
} LoadedSegment;

/* Returns false if the address is not in the object's code. */
bool segment_find(const struct dl_find_object *object, uint64_t address, LoadedSegment *segment);

/* Whether Go's linker has had a part in the object. */
bool segment_has_go(const LoadedSegment *segment);

/* Sends a RECORD_CODE, unless one was sent. Returns false if it could not. */
bool segment_announce(Sender *sender, const LoadedSegment *segment);

/* Call when a library may have been unloaded. */
void segments_forget(void);
