/* O_TMPFILE and linkat. Some file systems, NFS among them, have no O_TMPFILE: there a draft is a
 * file whose name was removed, which cannot be linked again and so is copied. */
#include "util/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL_ATTRIBUTE "system.posix_acl_access"

enum { COPY_BYTES = 1 << 30 };

typedef struct PassingName {
    char text[32];
    sigset_t earlier_mask;
} PassingName;

/* Until end_passing_name, no signal that can be held back ends this thread. */
static PassingName begin_passing_name(void)
{
    PassingName name;
    g_snprintf(name.text, sizeof name.text, ".kymo-%08x%08x", g_random_int(), g_random_int());
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &name.earlier_mask);
    return name;
}

static void end_passing_name(int folder, const PassingName *name)
{
    int earlier_error = errno;
    unlinkat(folder, name->text, 0);
    pthread_sigmask(SIG_SETMASK, &name->earlier_mask, NULL);
    errno = earlier_error;
}

int draft_open(int folder, mode_t mode)
{
    int fd = openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd;
    PassingName name = begin_passing_name();
    fd = openat(folder, name.text, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    end_passing_name(folder, &name);
    return fd;
}

void draft_set_access(int fd, int model, mode_t mode)
{
    g_autofree void *list = g_malloc(XATTR_SIZE_MAX);
    ssize_t size = fgetxattr(model, ACL_ATTRIBUTE, list, XATTR_SIZE_MAX);
    fremovexattr(fd, ACL_ATTRIBUTE);
    /* Beside a list, the group's bits are the most that any entry gets, and not the group's own. */
    if (size > 0 && fsetxattr(fd, ACL_ATTRIBUTE, list, (size_t)size, 0) != 0)
        mode &= ~(mode_t)S_IRWXG;
    fchmod(fd, mode);
}

static bool copy_all(int from, int to)
{
    struct stat status;
    if (fstat(from, &status) != 0)
        return false;
    /* The draft has the owner and mode that the file should have, as far as those are allowed. */
    (void)!fchown(to, status.st_uid, status.st_gid);
    draft_set_access(to, from, status.st_mode & ACCESSPERMS);
    off_t done = 0;
    ssize_t sent;
    while ((sent = sendfile(to, from, &done, COPY_BYTES)) > 0)
        continue;
    /* A network file system tells of a failed write when any descriptor of the file is closed. */
    return sent == 0 && close(fcntl(to, F_DUPFD_CLOEXEC, 0)) == 0;
}

static bool copy_to_name(int fd, int folder, const char *name)
{
    int copy = openat(folder, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (copy < 0)
        return false;
    flock(copy, LOCK_EX | LOCK_NB);
    bool is_copied = copy_all(fd, copy) && dup3(copy, fd, O_CLOEXEC) >= 0;
    int copy_error = errno;
    if (!is_copied)
        unlinkat(folder, name, 0);
    close(copy);
    errno = copy_error;
    return is_copied;
}

bool draft_link(int fd, int folder, const char *name)
{
    flock(fd, LOCK_EX | LOCK_NB);
    /* AT_EMPTY_PATH would need a capability. */
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, path, folder, name, AT_SYMLINK_FOLLOW) == 0 ||
           (errno != EEXIST && copy_to_name(fd, folder, name));
}

bool draft_replace(int fd, int folder, const char *name)
{
    /* linkat replaces nothing, and rename needs a name to start from. */
    PassingName passing = begin_passing_name();
    bool is_named =
        draft_link(fd, folder, passing.text) && renameat(folder, passing.text, folder, name) == 0;
    end_passing_name(folder, &passing);
    return is_named;
}
