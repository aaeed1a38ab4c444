/* The running processes that are to be recorded. */
#pragma once

#include "record/session/target.h"

#include <sys/types.h>

typedef struct Attachment {
    const Target *target;
    GArray *pids; /* those of -p that can be recorded, or those that the cgroup has at first */
    GPtrArray *problems; /* for each of the others, a message */
    GArray *pidfds;      /* of those that have not ended */
    int fd;              /* readable when one has; or -1 */
} Attachment;

/* Fails if there is nothing to record. Close it even then. */
bool attachment_open(Attachment *attachment, const Target *target, GError **error);
void attachment_close(Attachment *attachment);

/* Whether all the processes of -p have ended, or the cgroup has none. */
bool attachment_has_ended(Attachment *attachment);

/* Returns a descriptor that is readable once the process has ended; or -1, with an error that says
 * why it cannot be recorded. */
int attach_open(pid_t pid, GError **error);

/* Returns its command line. Free it with g_free. */
char *attach_command(pid_t pid);
