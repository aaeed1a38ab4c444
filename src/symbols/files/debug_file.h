/* Finds the separate files that hold a binary's debug information. */
#pragma once

#include "symbols/files/binary.h"

#define DEBUG_ROOT "/usr/lib/debug"

bool binary_has_debug_info(const Binary *binary);

/* Looks by build id, by .gnu_debuglink, and then among the files that debuginfod fetched earlier.
 * Returns NULL if none belongs to this very build. */
Binary *debug_file_find(const Binary *binary);

/* Returns the name that .gnu_debuglink gives, or NULL. Free it with g_free. */
char *debug_file_link(const Binary *binary);

/* Whether some of the binary's debug information could come only from a server, and one would be
 * asked. */
bool debug_file_needs_download(const Binary *binary);

/* See debug_server_fetch. */
Binary *debug_file_download(const Binary *binary, const gint *cancelled);

/* Returns the file into which dwz has moved what `described` shares with others, or NULL. It
 * downloads it unless `cancelled` is NULL. If there should be one, `*name` gets its name, to be freed. */
Binary *debug_file_find_shared(const Binary *described, const gint *cancelled, char **name);

/* Returns the symbols that are packed into the binary as MiniDebugInfo, or NULL. */
Binary *debug_file_unpack_symbols(const Binary *binary);
