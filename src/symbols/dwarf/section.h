/* One debug section of a file, however it is compressed. Nothing is read until it is needed. One
 * thread at a time. */
#pragma once

#include "base/cursor.h"
#include "symbols/files/binary.h"

typedef struct DebugSection DebugSection;

/* `name` is what follows ".debug_". A section that the file lacks is empty. With `spares_memory`, a
 * large one that zlib has packed is unpacked only in the parts that are read. */
DebugSection *debug_section_open(const Binary *binary, const char *name, bool spares_memory);
void debug_section_close(DebugSection *section);

uint64_t debug_section_size(const DebugSection *section);

/* Returns up to `size` bytes. Never NULL. */
GBytes *debug_section_read(DebugSection *section, uint64_t offset, uint64_t size);

/* Returns all from `offset` on, which lasts as long as the section. */
Cursor debug_section_from(DebugSection *section, uint64_t offset);

/* Whether reading a part of it again would mean unpacking that again. */
bool debug_section_is_streamed(const DebugSection *section);

/* Whether it was damaged, or memory was short. */
bool debug_section_has_failed(const DebugSection *section);
