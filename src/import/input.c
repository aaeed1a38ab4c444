/* Maps a plain file, and copies anything else to a temporary one first. */
#include "import/input.h"

#include "base/clock.h"
#include "util/failure.h"
#include "util/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"

enum { COPY_BYTES = 1 << 16, RELEASE_STEP_BYTES = 16 << 20 };

static bool map(Input *input, int fd, GError **error)
{
    g_autoptr(GError) failure = NULL;
    input->file = g_mapped_file_new_from_fd(fd, false, &failure);
    if (!input->file)
        return fail(error, "cannot read %s: %s", input->name, failure->message);
    input->bytes =
        cursor_over(g_mapped_file_get_contents(input->file), g_mapped_file_get_length(input->file));
    return true;
}

static bool copy(Input *input, gzFile from, FILE *to, GError **error)
{
    g_autofree char *block = g_malloc(COPY_BYTES);
    uint64_t total = 0;
    for (int size; (size = gzread(from, block, COPY_BYTES)) > 0; total += (uint64_t)size) {
        if (total >= MAX_UNPACKED_BYTES && !gzdirect(from))
            return fail(error, "%s: unpacks to more than 1 GiB; unpack it with gunzip first",
                        input->name);
        if (fwrite(block, (size_t)size, 1, to) != 1)
            return fail_scratch(error, errno);
    }
    int status;
    gzerror(from, &status);
    input->is_cut = status == Z_BUF_ERROR;
    if (status == Z_ERRNO)
        return fail(error, "cannot read %s: %s", input->name, g_strerror(errno));
    if (status != Z_OK && !input->is_cut)
        return fail(error, "%s: its gzip data is damaged; copy it again", input->name);
    return fflush(to) == 0 || fail_scratch(error, errno);
}

static bool map_copy(Input *input, int fd, GError **error)
{
    FILE *scratch = scratch_open();
    if (!scratch)
        return fail_scratch(error, errno);
    gzFile packed = gzdopen(dup(fd), "rb");
    bool is_mapped = copy(input, packed, scratch, error) && map(input, fileno(scratch), error);
    gzclose(packed);
    fclose(scratch);
    return is_mapped;
}

bool input_open(Input *input, const char *path, GError **error)
{
    bool is_standard = g_str_equal(path, "-");
    *input = (Input){is_standard ? "standard input" : path};
    int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail(error, "cannot read %s: %s", input->name, g_strerror(errno));
    char magic[sizeof GZIP_MAGIC] = "";
    bool is_plain = S_ISREG(status.st_mode) && pread(fd, magic, strlen(GZIP_MAGIC), 0) >= 0 &&
                    !g_str_equal(magic, GZIP_MAGIC);
    bool is_open = false;
    if (S_ISDIR(status.st_mode))
        fail(error, "%s: is a folder; if perf wrote it, record again without --threads or --kcore",
             input->name);
    else if (S_ISCHR(status.st_mode))
        fail(error, "%s: is a device; name a file, or use a pipe", input->name);
    else
        is_open = is_plain ? map(input, fd, error) : map_copy(input, fd, error);
    close(fd);
    input->modified_ns =
        S_ISREG(status.st_mode) ? timespec_ns(status.st_mtim) : clock_read_ns(CLOCK_REALTIME);
    return is_open;
}

void input_close(Input *input)
{
    g_clear_pointer(&input->file, g_mapped_file_unref);
}

void input_release(Input *input, const uint8_t *at)
{
    for (; input->released_bytes + RELEASE_STEP_BYTES <= (uint64_t)(at - input->bytes.at);
         input->released_bytes += RELEASE_STEP_BYTES)
        madvise((void *)(input->bytes.at + input->released_bytes), RELEASE_STEP_BYTES,
                MADV_DONTNEED);
}
