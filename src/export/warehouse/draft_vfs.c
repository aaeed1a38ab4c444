/* An SQLite VFS on one descriptor. No one else can open the file, so it needs no locks. */
#include "export/warehouse/draft_vfs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECTOR_BYTES = 4096 };

static sqlite3_vfs *usual_vfs;
static int draft_fd;

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    (void)file;
    ssize_t got = pread(draft_fd, bytes, (size_t)size, offset);
    if (got < 0)
        return SQLITE_IOERR_READ;
    memset((char *)bytes + got, 0, (size_t)(size - got));
    return got == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    (void)file;
    ssize_t done = pwrite(draft_fd, bytes, (size_t)size, offset);
    if (done == size)
        return SQLITE_OK;
    return done >= 0 || errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    (void)file;
    return ftruncate(draft_fd, size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int sync_file(sqlite3_file *file, int flags)
{
    (void)file;
    (void)flags;
    return fdatasync(draft_fd) == 0 ? SQLITE_OK : SQLITE_IOERR_FSYNC;
}

static int size_of_file(sqlite3_file *file, sqlite3_int64 *size)
{
    (void)file;
    struct stat status;
    if (fstat(draft_fd, &status) != 0)
        return SQLITE_IOERR_FSTAT;
    *size = status.st_size;
    return SQLITE_OK;
}

/* It serves both to close, since the descriptor is the caller's, and to claim no traits. */
static int return_zero(sqlite3_file *file)
{
    (void)file;
    return 0;
}

static int change_lock(sqlite3_file *file, int level)
{
    (void)file;
    (void)level;
    return SQLITE_OK;
}

static int check_lock(sqlite3_file *file, int *is_reserved)
{
    (void)file;
    *is_reserved = 0;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *file, int operation, void *argument)
{
    (void)file;
    (void)operation;
    (void)argument;
    return SQLITE_NOTFOUND;
}

static int sector_size(sqlite3_file *file)
{
    (void)file;
    return SECTOR_BYTES;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted_flags)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = return_zero,
        .xRead = read_file,
        .xWrite = write_file,
        .xTruncate = truncate_file,
        .xSync = sync_file,
        .xFileSize = size_of_file,
        .xLock = change_lock,
        .xUnlock = change_lock,
        .xCheckReservedLock = check_lock,
        .xFileControl = control_file,
        .xSectorSize = sector_size,
        .xDeviceCharacteristics = return_zero,
    };
    (void)vfs;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return usual_vfs->xOpen(usual_vfs, name, file, flags, granted_flags);
    file->pMethods = &methods;
    if (granted_flags)
        *granted_flags = flags;
    return SQLITE_OK;
}

/* SQLite looks for a journal beside the name, and would remove one that it found. */
static int find_no_file(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
    (void)vfs;
    (void)name;
    (void)flags;
    *exists = 0;
    return SQLITE_OK;
}

sqlite3_vfs *draft_vfs(sqlite3_vfs *usual, int fd)
{
    static sqlite3_vfs vfs;
    usual_vfs = usual;
    draft_fd = fd;
    if (!vfs.zName) {
        vfs = *usual;
        vfs.zName = "kymo-draft";
        vfs.xOpen = open_file;
        vfs.xAccess = find_no_file;
    }
    return &vfs;
}
