/* Gets the runtime into the program, and says so where it cannot. */
#pragma once

#include "channel/channel.h"
#include "channel/obstacle.h"
#include "record/session.h"

/* Returns the path of the runtime's library, which lies in lib/ beside kymo's own folder. */
char *runtime_library_find(GError **error);

/* Puts the runtime and the channel in the program's environment, unless the program would only
 * complain. `subjects` is what the runtime was to record. `library_fd` gets a descriptor to keep
 * open for as long as programs start, or -1. `obstacle` gets what was warned of. */
bool runtime_preload(Session *session, Channel *channel, const char *subjects, int *library_fd,
                     Obstacle *obstacle, GError **error);

void warn_of_obstacle(Writer *writer, Obstacle obstacle, const char *program, const char *subjects);
