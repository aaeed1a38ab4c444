/* A file that has no name until it is given one, so that no death of kymo's leaves it behind.
 * `folder` is a descriptor. Those that can fail set errno. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns a descriptor for reading and writing, or -1. */
int draft_open(int folder, mode_t mode);

/* Gives the draft the permissions `mode`, and the access list of the file `model`. */
void draft_set_access(int fd, int model, mode_t mode);

/* Gives the draft a name, or fails with EEXIST. Later writes to `fd` reach the named file, and
 * `fd` holds an exclusive flock on it from the moment that it has the name. */
bool draft_link(int fd, int folder, const char *name);

/* The same, but in one step it takes the place of any file that has the name. */
bool draft_replace(int fd, int folder, const char *name);
