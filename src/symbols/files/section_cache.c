/* A section is a file that ends in its own checksum. It gets its name only when it is whole, and is never
 * written again, so two recorders can do no more than repeat each other's work. */
#include "symbols/files/section_cache.h"

#include "base/search.h"
#include "symbols/files/debug_file.h"
#include "util/draft.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEAST_SECTION_BYTES = 64 << 10,
    MOST_SECTION_BYTES = 32 << 20,
    MOST_CACHE_BYTES = 256 << 20
};

typedef struct CachedFile {
    uint64_t use_time;
    uint64_t size;
    char name[NAME_MAX + 1];
} CachedFile;

/* Returns NULL for a section that is not kept. The user's own builds are left out: each is soon
 * replaced, and may be nobody else's to see. */
static char *name_of(const Binary *binary, uint64_t offset, uint64_t size)
{
    return binary->build_id && g_str_has_prefix(binary->path, DEBUG_ROOT "/") &&
                   size >= LEAST_SECTION_BYTES && size <= MOST_SECTION_BYTES
               ? g_strdup_printf("%s-%" PRIx64 "-%" PRIx64 "-%" PRIx64, binary->build_id,
                                 binary->size, offset, size)
               : NULL;
}

/* It takes over `parent`. Under sudo the home folder may be another user's, which is left alone. */
static int open_own_folder(int parent, const char *name, bool creates)
{
    struct stat status;
    bool is_own = parent >= 0 && fstat(parent, &status) == 0 && status.st_uid == geteuid();
    if (is_own && creates)
        mkdirat(parent, name, 0700);
    int folder = parent >= 0 ? openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (parent >= 0)
        close(parent);
    return folder;
}

static int open_cache(bool creates)
{
    if (!g_path_is_absolute(g_get_user_cache_dir()))
        return -1;
    g_autofree char *above = g_path_get_dirname(g_get_user_cache_dir());
    g_autofree char *last = g_path_get_basename(g_get_user_cache_dir());
    int all = open_own_folder(open(above, O_PATH | O_DIRECTORY | O_CLOEXEC), last, creates);
    int folder = open_own_folder(open_own_folder(all, "kymo", creates), "sections", creates);
    struct stat status;
    if (folder < 0 ||
        (fstat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 077)))
        return folder;
    close(folder);
    return -1;
}

static uint32_t checksum_of(const char *name, const void *bytes, size_t size)
{
    return libdeflate_crc32(libdeflate_crc32(0, name, strlen(name)), bytes, size);
}

static GBytes *read_checked(int fd, const char *name, uint64_t size)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
    uint32_t checksum;
    if (!file || g_mapped_file_get_length(file) != size + sizeof checksum)
        return NULL;
    const char *bytes = g_mapped_file_get_contents(file);
    memcpy(&checksum, bytes + size, sizeof checksum);
    g_autoptr(GBytes) whole = g_mapped_file_get_bytes(file);
    return checksum == checksum_of(name, bytes, size) ? g_bytes_new_from_bytes(whole, 0, size)
                                                      : NULL;
}

GBytes *section_cache_find(const Binary *binary, uint64_t offset, uint64_t size)
{
    g_autofree char *name = name_of(binary, offset, size);
    int folder = name ? open_cache(false) : -1;
    if (folder < 0)
        return NULL;
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(folder);
    if (fd < 0)
        return NULL;
    GBytes *contents = read_checked(fd, name, size);
    futimens(fd, NULL);
    close(fd);
    return contents;
}

/* Removes the files that have gone unused for longest, until the rest are within the limit. */
static void trim(int folder)
{
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(CachedFile));
    uint64_t total = 0;
    DIR *listing = fdopendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        CachedFile file = {(uint64_t)status.st_mtime, (uint64_t)status.st_size};
        g_strlcpy(file.name, entry->d_name, sizeof file.name);
        g_array_append_val(files, file);
        total += file.size;
    }
    g_array_sort(files, compare_leading_key);
    for (guint i = 0; i < files->len && total > MOST_CACHE_BYTES; i++) {
        unlinkat(folder, g_array_index(files, CachedFile, i).name, 0);
        total -= g_array_index(files, CachedFile, i).size;
    }
    if (listing)
        closedir(listing);
    else
        close(folder);
}

void section_cache_keep(const Binary *binary, uint64_t offset, GBytes *contents)
{
    size_t size;
    const void *bytes = g_bytes_get_data(contents, &size);
    g_autofree char *name = name_of(binary, offset, size);
    /* Writing past 'ulimit -f' raises a signal. */
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit);
    int folder = name && size + sizeof(uint32_t) <= limit.rlim_cur ? open_cache(true) : -1;
    if (folder < 0)
        return;
    uint32_t checksum = checksum_of(name, bytes, size);
    int fd = draft_open(folder, 0600);
    if (fd >= 0 && write(fd, bytes, size) == (ssize_t)size &&
        write(fd, &checksum, sizeof checksum) == sizeof checksum)
        draft_replace(fd, folder, name);
    if (fd >= 0)
        close(fd);
    trim(folder);
}
