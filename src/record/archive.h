/* Notes which version of each source file the recording belongs to, and with --archive keeps the
 * source and code that were hit. */
#pragma once

#include "format/writer.h"

/* Call it once every frame is named. It reads the recording back through `fd`. */
void archive_write(Writer *writer, bool keeps_all, int fd, uint64_t time);
