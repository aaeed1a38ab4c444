/* What DWARF says of an address: its chain of inlined calls, with files and lines.
 * One thread at a time. */
#pragma once

#include "symbols/binary.h"

enum { MAX_INLINE_DEPTH = 256 };

/* Any text may be NULL. It lives as long as the DebugInfo. */
typedef struct SourcePlace {
    const char *name;  /* the linker name, or else the name with its scopes */
    uint64_t own_code; /* for want of a linker name: where a symbol may give one, or 0 */
    const char *declared_in;
    const char *file;
    const char *unit;
    uint32_t line;
} SourcePlace;

typedef struct DebugInfo DebugInfo;

bool binary_has_debug_info(const Binary *binary);

/* Never NULL: debug information that cannot be read covers no address, and is damaged. */
DebugInfo *debug_info_open(const Binary *binary);
void debug_info_close(DebugInfo *info);

/* Gives the function that covers the address, then each call inlined there. Returns how many. */
size_t debug_info_lookup(DebugInfo *info, uint64_t address, SourcePlace places[MAX_INLINE_DEPTH]);

bool debug_info_is_damaged(const DebugInfo *info);
