/* Creates the output file, and moves it into place. */
#include "record/output.h"

#include "format/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Sets errno if it fails. */
static bool choose_target(Output *output, const char *path)
{
    /* Where the name is a link, the file that it leads to is the one to replace. */
    g_autofree char *target = realpath(path, NULL);
    if (target ? faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) != 0 : errno != ENOENT || !*path)
        return false;
    if (g_str_has_suffix(path, "/")) {
        errno = EISDIR;
        return false;
    }
    g_free(output->path);
    output->path = g_strdup(target ? target : path);
    return true;
}

static int create_beside(Output *output, const char *path)
{
    if (!choose_target(output, path))
        return -1;
    g_autofree char *folder = g_path_get_dirname(output->path);
    g_autofree char *temporary_path = g_build_filename(folder, ".kymo-XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary_path, O_WRONLY | O_CLOEXEC, 0600);
    if (fd >= 0)
        output->temporary_path = g_steal_pointer(&temporary_path);
    return fd;
}

bool output_open(Output *output, const char *path, GError **error)
{
    *output = (Output){0};
    struct stat status;
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    output->fd = is_special ? open(path, O_WRONLY | O_CLOEXEC) : create_beside(output, path);
    return output->fd >= 0 ||
           fail(error, "cannot write %s: %s; choose another file with -o", path, g_strerror(errno));
}

bool output_redirect(Output *output, const char *path, GError **error)
{
    if (!output->temporary_path || choose_target(output, path))
        return true;
    g_autofree char *temporary_path = g_steal_pointer(&output->temporary_path);
    return fail(error, "cannot write %s: %s; the new recording is %s", path, g_strerror(errno),
                temporary_path);
}

bool output_commit(Output *output, GError **error)
{
    g_autofree char *temporary_path = g_steal_pointer(&output->temporary_path);
    if (!temporary_path)
        return true;
    g_autofree char *old_path = g_strconcat(output->path, ".old", NULL);
    if (rename(output->path, old_path) != 0 && errno != ENOENT)
        return fail(error, "cannot keep %s as %s: %s; the new recording is %s", output->path,
                    old_path, g_strerror(errno), temporary_path);
    if (rename(temporary_path, output->path) != 0)
        return fail(error, "cannot write %s: %s; the new recording is %s", output->path,
                    g_strerror(errno), temporary_path);
    return true;
}

int output_close(Output *output)
{
    if (output->temporary_path)
        unlink(output->temporary_path);
    g_free(output->temporary_path);
    g_free(output->path);
    return output->fd >= 0 && close(output->fd) != 0 ? errno : 0;
}
