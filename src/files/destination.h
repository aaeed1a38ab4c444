/* Where the name of an output leads, once its links are followed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Destination {
    char *path; /* its last part is no link, unless it is one of those in /proc */
    char *leaf; /* that last part, which need not exist */
    int folder; /* an O_PATH descriptor of the folder that holds `leaf` */
    /* It is a descriptor, a pipe or a device, which is written to and never renamed. */
    bool is_stream;
    int descriptor; /* N, if it leads to this process's /proc/self/fd/N; or else -1 */
} Destination;

/* "-" is standard output. Returns NULL with errno set. */
Destination *destination_find(const char *path);
void destination_free(Destination *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_free)

bool destination_is_stream(const char *path);

/* Makes a folder and those above it, also at the end of a dangling link. Sets errno if it fails. */
bool destination_make_folder(const char *path);
