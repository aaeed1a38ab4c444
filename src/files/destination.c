/* Follows links one at a time. realpath would fail on a dangling one, and would turn a descriptor
 * into the name of the file that it has open. */
#include "files/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_in_proc(int folder)
{
    struct statfs system;
    return fstatfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static bool is_folder_at(int folder, const char *path)
{
    struct stat left;
    struct stat right;
    return fstat(folder, &left) == 0 && stat(path, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

static int own_descriptor(const Destination *destination)
{
    guint64 number;
    bool is_own = g_ascii_string_to_unsigned(destination->leaf, 10, 0, G_MAXINT, &number, NULL) &&
                  (is_folder_at(destination->folder, "/proc/self/fd") ||
                   is_folder_at(destination->folder, "/proc/thread-self/fd"));
    return is_own ? (int)number : -1;
}

static Destination *split(const char *path)
{
    if (!*path || g_str_has_suffix(path, "/")) {
        errno = *path ? EISDIR : ENOENT;
        return NULL;
    }
    g_autofree char *folder_path = g_path_get_dirname(path);
    int folder = open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return NULL;
    Destination *destination = g_new(Destination, 1);
    *destination = (Destination){g_strdup(path), g_path_get_basename(path), folder};
    destination->descriptor = own_descriptor(destination);
    return destination;
}

/* Returns the path that the link leads to, or NULL if it is no link. */
static char *follow(const Destination *link)
{
    g_autofree char *target = g_file_read_link(link->path, NULL);
    if (!target || g_path_is_absolute(target) || !strchr(link->path, '/'))
        return g_steal_pointer(&target);
    g_autofree char *folder_path = g_path_get_dirname(link->path);
    return g_build_filename(folder_path, target, NULL);
}

Destination *destination_find(const char *path)
{
    if (g_str_equal(path, "-")) {
        Destination standard = {g_strdup(path), g_strdup(path), -1, true, STDOUT_FILENO};
        return g_memdup2(&standard, sizeof standard);
    }
    for (g_autofree char *next = g_strdup(path);;) {
        g_autoptr(Destination) destination = split(next);
        if (!destination)
            return NULL;
        /* The kernel follows the link first, and so refuses a loop, and one that another user has
         * planted in a shared folder. */
        struct stat status;
        bool exists = fstatat(destination->folder, destination->leaf, &status, 0) == 0;
        if (!exists && errno != ENOENT)
            return NULL;
        g_free(next);
        next = follow(destination);
        if (next && !is_in_proc(destination->folder))
            continue;
        destination->is_stream =
            next || destination->descriptor >= 0 || (exists && !S_ISREG(status.st_mode));
        return g_steal_pointer(&destination);
    }
}

void destination_free(Destination *destination)
{
    int earlier_error = errno;
    if (destination->folder >= 0)
        close(destination->folder);
    g_free(destination->path);
    g_free(destination->leaf);
    g_free(destination);
    errno = earlier_error;
}

bool destination_is_stream(const char *path)
{
    g_autoptr(Destination) destination = destination_find(path);
    return destination && destination->is_stream;
}

bool destination_make_folder(const char *path)
{
    g_autoptr(Destination) destination = destination_find(path);
    return g_mkdir_with_parents(destination ? destination->path : path, 0777) == 0;
}
