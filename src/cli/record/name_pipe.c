/* A pipe whose descriptor the recorder finds in its environment. */
#include "cli/record/name_pipe.h"

#include "util/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define FD_VARIABLE "KYMO_NAME_FD"

static int write_fd = -1;

int name_pipe_open(GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        fail(error, "cannot make a pipe: %s", g_strerror(errno));
        return -1;
    }
    g_autofree char *number = g_strdup_printf("%d", fcntl(ends[1], F_DUPFD, STDERR_FILENO + 1));
    g_setenv(FD_VARIABLE, number, true);
    close(ends[1]);
    return ends[0];
}

/* A path is no longer than PIPE_BUF, and so comes in one piece. */
char *name_pipe_read(int fd)
{
    char path[PATH_MAX];
    ssize_t size = read(fd, path, sizeof path);
    return size > 0 ? g_strndup(path, (gsize)size) : NULL;
}

void name_pipe_adopt(void)
{
    const char *text = g_getenv(FD_VARIABLE);
    guint64 number;
    if (text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL) &&
        fcntl((int)number, F_SETFD, FD_CLOEXEC) == 0)
        write_fd = (int)number;
    g_unsetenv(FD_VARIABLE);
}

void name_pipe_write(const char *path)
{
    if (write_fd >= 0)
        (void)!write(write_fd, path, strlen(path));
}
