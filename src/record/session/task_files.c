/* Opens, rereads and picks apart the files of /proc/PID. */
#include "record/session/task_files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

static bool task_file_open(TaskFile *file, pid_t pid, pid_t tid, const char *name)
{
    if (file->fd)
        return true;
    char path[64];
    if (tid)
        g_snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    else
        g_snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    file->fd = MAX(fd, 0);
    return fd > 0;
}

bool task_file_read(TaskFile *file, pid_t pid, pid_t tid, const char *name,
                    char text[TASK_FILE_BYTES])
{
    bool was_open = file->fd;
    *text = '\0';
    if (!task_file_open(file, pid, tid, name))
        return false;
    ssize_t size = pread(file->fd, text, TASK_FILE_BYTES - 1, 0);
    int read_error = errno;
    /* Half of the descriptors are left for images. */
    if (!was_open && file->fd > getdtablesize() / 2)
        task_file_close(file);
    text[MAX(size, 0)] = '\0';
    errno = read_error;
    return size > 0;
}

void task_file_close(TaskFile *file)
{
    if (file->fd)
        close(file->fd);
    file->fd = 0;
}

uint64_t task_text_value(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return g_ascii_strtoull(at + strlen(key), NULL, 10);
    return 0;
}

const char *task_stat_field(const char *text, StatField field)
{
    /* The second field is the task's name in brackets, which may hold anything. */
    const char *at = strrchr(text, ')');
    for (unsigned i = STAT_STATE; at && i <= field; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

uint64_t task_stat_number(const char *text, StatField field)
{
    return g_ascii_strtoull(task_stat_field(text, field), NULL, 10);
}
