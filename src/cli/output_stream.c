/* Writes under a temporary name, and renames. */
#include "cli/output_stream.h"

#include "format/draft.h"
#include "format/failure.h"
#include "format/recording.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_an_input(const struct stat *file, const GPtrArray *recordings)
{
    for (guint i = 0; i < recordings->len; i++) {
        struct stat input;
        if (fstat(((const Recording *)recordings->pdata[i])->file->fd, &input) == 0 &&
            input.st_dev == file->st_dev && input.st_ino == file->st_ino)
            return true;
    }
    return false;
}

bool output_stream_open(OutputStream *output, const char *path, const GPtrArray *recordings,
                        GError **error)
{
    *output = (OutputStream){stdout};
    if (!path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout"))
        return true;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && is_an_input(&status, recordings))
        return fail_as(error, FAILURE_MISUSE,
                       "%s is the recording itself; choose another file with -o", path);
    g_autofree char *target = realpath(path, NULL);
    if (exists && (!S_ISREG(status.st_mode) || access(path, W_OK) != 0)) {
        output->stream = fopen(path, "we");
    } else {
        int fd = draft_open(target ? target : path, &output->temporary_path);
        output->stream = fd < 0 ? NULL : fdopen(fd, "w");
    }
    if (!output->stream)
        return fail(error, "cannot write %s: %s", path, g_strerror(errno));
    output->path = g_strdup(target && output->temporary_path ? target : path);
    return true;
}

bool output_stream_close(OutputStream *output, bool is_wanted, GError **error)
{
    if (output->stream == stdout)
        return is_wanted;
    g_autofree char *path = output->path;
    char *temporary_path = output->temporary_path;
    bool is_written = fflush(output->stream) == 0 && !ferror(output->stream);
    is_written &= fclose(output->stream) == 0;
    is_written = is_wanted && is_written && (!temporary_path || rename(temporary_path, path) == 0);
    if (is_wanted && !is_written)
        fail(error, "cannot write %s: %s", path, g_strerror(errno));
    if (temporary_path && !is_written)
        unlink(temporary_path);
    g_clear_pointer(&temporary_path, draft_forget);
    return is_written;
}
