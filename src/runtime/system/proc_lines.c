/* Keeps the start of each line, which is where /proc has its numbers. */
#include "runtime/system/proc_lines.h"

#include "base/system_call.h"

#include <fcntl.h>

void proc_lines_open(ProcLines *lines, const char *path)
{
    lines->fd = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    lines->at = lines->size = 0;
}

bool proc_lines_next(ProcLines *lines)
{
    for (size_t length = 0; lines->fd >= 0;) {
        if (lines->at == lines->size) {
            long size = system_call(SYS_read, lines->fd, lines->buffer, sizeof lines->buffer);
            if (size <= 0)
                break;
            lines->at = 0;
            lines->size = (size_t)size;
        }
        char character = lines->buffer[lines->at++];
        lines->line[length] = '\0';
        if (character == '\n')
            return true;
        if (length < sizeof lines->line - 1)
            lines->line[length++] = character;
    }
    if (lines->fd >= 0)
        system_call(SYS_close, lines->fd);
    return false;
}
