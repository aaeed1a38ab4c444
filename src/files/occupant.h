/* The file that already has the name which an output wants. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef enum Content { CONTENT_ABSENT, CONTENT_EMPTY, CONTENT_RECORDING, CONTENT_OTHER } Content;

typedef struct Occupant {
    int fd;    /* -1 unless it is a regular file that could be read */
    int error; /* the errno that kept it from being read, or 0 */
    struct stat status;
    Content content;
} Occupant;

/* `folder` is a descriptor. A link is not followed, and counts as other content. */
Occupant occupant_open(int folder, const char *name);
void occupant_close(Occupant *occupant);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Occupant, occupant_close)

/* Keeps any other kymo from replacing the file, until occupant_close. Returns false if another is
 * writing or replacing it, or has just moved it. */
bool occupant_claim(const Occupant *occupant, int folder, const char *name);

/* Gives `fd` the occupant's owner, group and permissions, as far as those are allowed and let in
 * no one new. `most` has the permissions that may be passed on. */
void occupant_pass_on_access(const Occupant *occupant, int folder, int fd, mode_t most);
