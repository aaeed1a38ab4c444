/* A running process that is to be recorded. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Returns a descriptor that is readable once the process has ended; or -1, with an error that says
 * why it cannot be recorded. */
int attach_open(pid_t pid, GError **error);

/* Returns its command line. Free it with g_free. */
char *attach_command(pid_t pid);
