/* What DWARF says of an address: its chain of inlined calls, with files and lines.
 * One thread at a time. */
#pragma once

#include "symbols/files/binary.h"
#include "symbols/files/source_place.h"

typedef struct DebugInfo DebugInfo;

typedef struct DebugFiles {
    const Binary *binary;
    const Binary *described; /* the same, or its debug file */
    const Binary *shared;    /* dwz's, or NULL */
} DebugFiles;

/* Never NULL: debug information that cannot be read covers no address, and is damaged. The files must
 * outlive it. With `spares_memory` it is slower on large compressed sections, and holds less of them. */
DebugInfo *debug_info_open(DebugFiles files, bool spares_memory);
void debug_info_close(DebugInfo *info);

/* Gives the function that covers the address, then each call inlined there. Returns how many. */
size_t debug_info_lookup(DebugInfo *info, uint64_t address, SourcePlace places[MAX_INLINE_DEPTH]);

/* Returns the name of the function that the source calls where this address is returned to, or NULL. */
const char *debug_info_callee(DebugInfo *info, uint64_t return_address);

/* Adds the name of each function that is inlined anywhere to a set. It reads every unit. */
void debug_info_list_inlined(DebugInfo *info, GHashTable *names);

/* These three tell of what the lookups so far have needed. The last returns a path, or NULL. */
bool debug_info_is_damaged(const DebugInfo *info);
bool debug_info_lacks_shared_file(const DebugInfo *info);
const char *debug_info_missing_split_file(const DebugInfo *info);
