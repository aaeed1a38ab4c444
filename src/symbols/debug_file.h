/* Finds the separate file that holds a stripped binary's debug information. */
#pragma once

#include "symbols/binary.h"

/* Looks by build id, by .gnu_debuglink, and then among the files that debuginfod fetched earlier.
 * Returns NULL if none belongs to this very build. */
Binary *debug_file_find(const Binary *binary);

/* Whether the binary's debug information could come only from a server, and one would be asked. */
bool debug_file_needs_download(const Binary *binary);

/* See debug_server_fetch. */
Binary *debug_file_download(const Binary *binary, const gint *cancelled);
