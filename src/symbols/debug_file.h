/* Finds the separate file that holds a stripped binary's debug information. */
#pragma once

#include "symbols/binary.h"

/* Looks by build id, then by .gnu_debuglink. Returns NULL if none belongs to this very build. */
Binary *debug_file_find(const Binary *binary);

/* Asks the servers in DEBUGINFOD_URLS, if that is set. Gives up once `*cancelled` is set. */
Binary *debug_file_download(const Binary *binary, const gint *cancelled);
