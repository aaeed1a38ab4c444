/* Reads one field of /proc/PID/stat. */
#include "record/target/process_state.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char process_state(pid_t pid)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[MAX(size, 0)] = '\0';
    const char *name_end = strrchr(text, ')');
    if (!name_end || !name_end[1])
        return 0;
    return name_end[2];
}
