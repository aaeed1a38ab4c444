/* Notes which version of each source file the recording belongs to, and with --archive keeps the
 * source and code that were hit. */
#pragma once

#include "record/session.h"

/* Call it once every frame is named. It reads the recording back through `fd`. */
void archive_write(Session *session, int fd, uint64_t time);
