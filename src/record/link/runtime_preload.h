/* Gets the runtime into the program, and says so where it cannot. */
#pragma once

#include "channel/channel.h"
#include "channel/skip_reason.h"
#include "record/session/session.h"

/* Returns the path of the runtime's library, which lies in lib/ beside kymo's own folder. */
char *runtime_library_find(GError **error);

/* Puts the runtime and the channel in the program's environment, unless the program would only
 * complain; `skip_reason` then gets why. `library_fd` gets a descriptor to keep open for as long as
 * programs start, or -1. */
bool runtime_preload(Session *session, Channel *channel, int *library_fd, SkipReason *skip_reason,
                     GError **error);

/* `subjects` is what the runtime was to record. */
void warn_of_skip(Writer *writer, SkipReason skip_reason, const char *program,
                  const char *subjects);
