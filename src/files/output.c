/* Opens a stream or a draft, and sees the draft to its name. */
#include "files/output.h"

#include "files/input_files.h"
#include "format/layout.h"
#include "util/draft.h"
#include "util/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct Output {
    OutputKind kind;
    char *path;
    Destination *destination;
    int fd;
    FILE *stream; /* on `fd`, or NULL until it is asked for */
    bool is_draft;
    bool can_read_back;
    char *diversion;
    bool is_waiting; /* under another name, until the program has had its chance of the right one */
};

static bool fail_to_write(const Output *output, const char *cause, GError **error)
{
    return fail(error, "cannot write %s: %s; choose another file", output->path, cause);
}

static bool fail_by_ruling(const Output *output, Ruling ruling, const char *cause, GError **error)
{
    if (ruling != RULING_REFUSED)
        return fail_to_write(output, cause, error);
    return fail_as(error, FAILURE_MISUSE,
                   "will not write %s: %s; choose another file, or move that one away",
                   output->path, cause);
}

/* A duplicate shares the offset and O_APPEND, which opening the file again would not. */
static int duplicate_inherited(int fd)
{
    /* All that kymo opens for itself is closed on exec. */
    if (fcntl(fd, F_GETFD) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    errno = EBADF;
    return -1;
}

static bool open_stream(Output *output, GError **error)
{
    const Destination *destination = output->destination;
    /* Another process's descriptor may hold a regular file, whose content must stay. */
    output->fd = destination->descriptor >= 0 ? duplicate_inherited(destination->descriptor)
                                              : openat(destination->folder, destination->leaf,
                                                       O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (output->fd < 0 || fstat(output->fd, &status) != 0)
        return fail_to_write(output, g_strerror(errno), error);
    output->can_read_back = S_ISREG(status.st_mode) && !status.st_size;
    const char *role = status.st_size ? input_files_role(&status, false) : NULL;
    if (role)
        return fail_as(error, FAILURE_MISUSE, "will not write %s: it is %s; choose another file",
                       output->path, role);
    return output->kind == OUTPUT_PRODUCT || !isatty(output->fd) ||
           fail_to_write(output, "it is a terminal, and a recording is not text", error);
}

static bool open_draft(Output *output, bool may_refuse, GError **error)
{
    g_autofree char *cause = NULL;
    Ruling ruling = replacement_check(output->destination, output->kind, &cause);
    bool takes_other_name = ruling == RULING_TAKEN || (ruling == RULING_REFUSED && !may_refuse);
    if (ruling != RULING_ALLOWED && !(takes_other_name && output->kind == OUTPUT_LIVE_RECORDING))
        return fail_by_ruling(output, ruling, cause, error);
    output->fd =
        draft_open(output->destination->folder, output->kind == OUTPUT_PRODUCT ? 0666 : 0600);
    output->is_draft = output->can_read_back = true;
    return output->fd >= 0 || fail_to_write(output, g_strerror(errno), error);
}

static Output *open_output(const char *path, OutputKind kind, bool may_refuse, GError **error)
{
    bool is_standard = !path || g_str_equal(path, "-");
    Output *output = g_new(Output, 1);
    *output = (Output){kind, g_strdup(is_standard ? "standard output" : path), .fd = -1};
    output->destination = destination_find(is_standard ? "-" : path);
    if (!output->destination)
        fail_to_write(output, g_strerror(errno), error);
    else if (output->destination->is_stream ? open_stream(output, error)
                                            : open_draft(output, may_refuse, error))
        return output;
    output_close(output, NULL);
    return NULL;
}

Output *output_open(const char *path, OutputKind kind, GError **error)
{
    return open_output(path, kind, true, error);
}

Output *output_open_mid_run(const char *path, GError **error)
{
    return open_output(path, OUTPUT_LIVE_RECORDING, false, error);
}

int output_fd(const Output *output)
{
    return output->fd;
}

FILE *output_stream(Output *output)
{
    /* It fails only for want of memory, which GLib treats in the same way. */
    if (!output->stream && !(output->stream = fdopen(output->fd, "w")))
        abort();
    return output->stream;
}

void output_rename(Output *output, const char *path)
{
    if (!output->is_draft || g_str_equal(path, output->path))
        return;
    Destination *destination = output->destination;
    g_free(output->path);
    g_free(destination->path);
    g_free(destination->leaf);
    output->path = g_strdup(path);
    destination->path = g_strdup(path);
    destination->leaf = g_path_get_basename(path);
    Destination *followed = destination_find(path);
    if (followed && !followed->is_stream) {
        output->destination = followed;
        followed = destination;
    }
    g_clear_pointer(&followed, destination_free);
}

/* profile.kymo becomes profile.2.kymo. */
static char *numbered(const char *name, unsigned number)
{
    const char *suffix = g_str_has_suffix(name, RECORDING_SUFFIX) ? RECORDING_SUFFIX : "";
    return g_strdup_printf("%.*s.%u%s", (int)(strlen(name) - strlen(suffix)), name, number, suffix);
}

static void explain_name(Output *output, const char *wanted, const char *cause)
{
    g_free(output->diversion);
    output->diversion =
        g_strdup_printf("this recording is %s, and not %s: %s", output->path, wanted, cause);
}

/* With no `cause`, the new name is only for the time being. */
static bool divert(Output *output, const char *cause)
{
    const Destination *destination = output->destination;
    unsigned number = 2;
    for (;; number++) {
        g_autofree char *name = numbered(destination->leaf, number);
        if (draft_link(output->fd, destination->folder, name))
            break;
        if (errno != EEXIST)
            return false;
    }
    g_autofree char *wanted = output->path;
    output->path = numbered(destination->path, number);
    if (cause)
        explain_name(output, wanted, cause);
    return true;
}

/* A program that wrote to the recording would spoil both its own output and the recording. */
static bool may_be_programs(const Output *output)
{
    const Destination *destination = output->destination;
    return output->kind == OUTPUT_LIVE_RECORDING &&
           !g_str_has_suffix(destination->leaf, RECORDING_SUFFIX) &&
           input_files_was_mentioned(destination->leaf) &&
           faccessat(destination->folder, destination->leaf, F_OK, 0) != 0;
}

static bool flush(const Output *output, GError **error)
{
    return !output->stream || (fflush(output->stream) == 0 && !ferror(output->stream)) ||
           fail_to_write(output, g_strerror(errno), error);
}

bool output_commit(Output *output, GError **error)
{
    if (!flush(output, error))
        return false;
    if (!output->is_draft)
        return true;
    output->is_waiting = may_be_programs(output) && divert(output, NULL);
    g_autofree char *cause = NULL;
    Ruling ruling = output->is_waiting
                        ? RULING_ALLOWED
                        : replacement_make(output->destination, output->kind, output->fd, &cause);
    if (ruling != RULING_ALLOWED &&
        !(output->kind == OUTPUT_LIVE_RECORDING && divert(output, cause)))
        return fail_by_ruling(output, ruling, cause, error);
    output->is_draft = false;
    return true;
}

bool output_reclaim_name(Output *output, GError **error)
{
    struct stat status = {.st_nlink = 1};
    if (!output->is_draft && !output->destination->is_stream)
        fstat(output->fd, &status);
    if (status.st_nlink && !output->is_waiting)
        return true;
    g_clear_pointer(&output->diversion, g_free);
    /* The folder too may have been removed, and made again. */
    g_autofree char *wanted = g_strdup(output->destination->path);
    g_autofree char *folder = g_path_get_dirname(wanted);
    Destination *fresh = destination_make_folder(folder) ? destination_find(wanted) : NULL;
    if (!fresh)
        return fail(error, "the program removed %s, and it cannot be put back: %s", output->path,
                    g_strerror(errno));
    destination_free(output->destination);
    output->destination = fresh;
    static const char cause[] = "the program has made a file of that name";
    if (fresh->is_stream || !draft_link(output->fd, fresh->folder, fresh->leaf)) {
        if (!status.st_nlink)
            return divert(output, cause) || fail_to_write(output, g_strerror(errno), error);
        explain_name(output, wanted, cause);
        return true;
    }
    struct stat named;
    if (stat(output->path, &named) == 0 && status.st_nlink && named.st_ino == status.st_ino)
        unlink(output->path);
    g_free(output->path);
    output->path = g_steal_pointer(&wanted);
    return true;
}

bool output_commit_if_new(Output *output, GError **error)
{
    if (!flush(output, error))
        return false;
    if (output->is_draft &&
        !draft_link(output->fd, output->destination->folder, output->destination->leaf))
        return errno != EEXIST && fail_to_write(output, g_strerror(errno), error);
    output->is_draft = false;
    return true;
}

const char *output_name(const Output *output)
{
    return output->path;
}

const char *output_diversion(const Output *output)
{
    return output->diversion;
}

int output_read_back(const Output *output)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", output->fd);
    return output->can_read_back ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

bool output_close(Output *output, GError **error)
{
    bool is_closed =
        output->fd < 0 || (output->stream ? fclose(output->stream) : close(output->fd)) == 0;
    if (!is_closed)
        fail_to_write(output, g_strerror(errno), error);
    g_clear_pointer(&output->destination, destination_free);
    g_free(output->path);
    g_free(output->diversion);
    g_free(output);
    return is_closed;
}

bool output_finish(Output *output, bool is_wanted, GError **error)
{
    bool is_committed = is_wanted && output_commit(output, error);
    return output_close(output, is_committed ? error : NULL) && is_committed;
}
