/* Tells what a file holds, whether it is being written, and who may use it. */
#include "files/occupant.h"

#include "format/layout.h"
#include "util/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static Content content_of(int fd)
{
    uint8_t bytes[FILE_HEADER_BYTES + CHUNK_HEADER_BYTES];
    ssize_t got = pread(fd, bytes, sizeof bytes, 0);
    if (got <= 0)
        return got ? CONTENT_OTHER : CONTENT_EMPTY;
    /* Readers open a file whose header is damaged, and a full disk can cut the header short. */
    ChunkHeader chunk;
    bool is_recording =
        memcmp(bytes, FILE_MAGIC, MIN((size_t)got, FILE_MAGIC_BYTES)) == 0 ||
        (got == sizeof bytes && chunk_header_decode(bytes + FILE_HEADER_BYTES, &chunk));
    return is_recording ? CONTENT_RECORDING : CONTENT_OTHER;
}

Occupant occupant_open(int folder, const char *name)
{
    Occupant occupant = {.fd = -1, .content = CONTENT_ABSENT};
    if (fstatat(folder, name, &occupant.status, AT_SYMLINK_NOFOLLOW) != 0) {
        occupant.error = errno == ENOENT ? 0 : errno;
        return occupant;
    }
    if (!S_ISREG(occupant.status.st_mode)) {
        occupant.content = CONTENT_OTHER;
        return occupant;
    }
    occupant.fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (occupant.fd >= 0 && fstat(occupant.fd, &occupant.status) == 0)
        occupant.content = content_of(occupant.fd);
    else if (errno != ENOENT)
        occupant.error = errno;
    return occupant;
}

void occupant_close(Occupant *occupant)
{
    if (occupant->fd >= 0)
        close(occupant->fd);
}

bool occupant_claim(const Occupant *occupant, int folder, const char *name)
{
    if (occupant->fd < 0)
        return true;
    /* NFS gives only a shared lock to a descriptor that cannot write. */
    bool is_locked = flock(occupant->fd, LOCK_EX | LOCK_NB) == 0 ||
                     (errno == EBADF && flock(occupant->fd, LOCK_SH | LOCK_NB) == 0);
    struct stat named;
    return (is_locked || errno != EWOULDBLOCK) &&
           fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           named.st_ino == occupant->status.st_ino;
}

/* Anyone can leave a file in a folder such as /tmp, in the hope of being given its successor. */
static bool may_be_planted(const Occupant *occupant, int folder)
{
    struct stat status;
    return occupant->status.st_uid != geteuid() && fstat(folder, &status) == 0 &&
           (status.st_mode & S_ISVTX) && (status.st_mode & S_IWOTH);
}

void occupant_pass_on_access(const Occupant *occupant, int folder, int fd, mode_t most)
{
    if (occupant->fd < 0 || may_be_planted(occupant, folder))
        return;
    const struct stat *status = &occupant->status;
    bool keeps_group = fchown(fd, (uid_t)-1, status->st_gid) == 0;
    draft_set_access(fd, occupant->fd,
                     status->st_mode & most & (keeps_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
    (void)!fchown(fd, status->st_uid, (gid_t)-1);
}
