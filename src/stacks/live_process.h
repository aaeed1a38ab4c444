/* What can be read from a process while it runs. Everything here may fail: the process may be
 * gone, or closed to this user. */
#pragma once

#include "symbols/files/binary.h"

#include <sys/types.h>

/* That some executable code came to be at an address. */
typedef struct MapEvent {
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    const char *path;     /* or the kernel's name for memory with no file, such as [vdso] */
    const char *build_id; /* in hex; or NULL, and then the inode tells the file */
    uint64_t inode;
    uint64_t time;
    bool is_past;     /* it is from another tool's profile */
    const char *copy; /* where else the file may be, or NULL */
    /* From /proc: the files that are mapped right beside it, but not as code; or NULL. */
    const struct MapEvent *before;
    const struct MapEvent *after;
} MapEvent;

/* Reads up to `size` bytes, stopping at the first page that cannot be read. Returns how many it
 * read; if none, errno says why. `task` is the id of any of the process's threads. */
size_t live_process_read(pid_t task, uint64_t address, void *out, size_t size);

/* Calls `visit` for each executable mapping that the process has now. `tid` is one of its threads, or 0. */
void live_process_code(pid_t pid, pid_t tid, void (*visit)(void *context, const MapEvent *event),
                       void *context);

/* Pieces a mapped file together from the process's memory, for when the file itself is gone.
 * The result has the code, the CFI and the exported symbols. */
Binary *live_process_binary(pid_t task, uint64_t address, const char *path);
