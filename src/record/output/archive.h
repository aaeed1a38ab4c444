/* Notes which version of each source file the recording belongs to, and with --archive keeps the
 * source and code that were hit. */
#pragma once

#include "files/output.h"
#include "format/writer.h"

/* Call it once every frame is named. It reads the recording back from `output`. */
void archive_write(Writer *writer, bool keeps_all, const Output *output, uint64_t time);
