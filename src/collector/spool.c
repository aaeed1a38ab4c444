/* The buffer between the writer and the file: a file in memory. */
#include "collector/spool.h"

#include "format/printable.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COPY_BYTES = 64 << 10 };

void spool_fail(Spool *spool, const char *cause)
{
    g_autofree char *line = g_strdup_printf("cannot write %s: %s", spool->path, cause);
    g_autofree char *shown = printable(line);
    if (!spool->has_failed)
        fprintf(stderr, "kymo: %s; check KYMO_OUTPUT. The program runs on unrecorded\n", shown);
    spool->has_failed = true;
}

static void open_file(Spool *spool)
{
    spool->is_open = true;
    g_autoptr(GError) error = NULL;
    if (!output_open(&spool->output, spool->path, NULL))
        spool_fail(spool, g_strerror(errno));
    else if (!output_commit(&spool->output, &error))
        spool_fail(spool, error->message);
}

Spool spool_new(const char *path, uint64_t limit_bytes, bool is_lazy)
{
    Spool spool = {path, limit_bytes, memfd_create("kymo-spool", MFD_CLOEXEC), .output.fd = -1};
    if (spool.fd < 0)
        spool_fail(&spool, g_strerror(errno));
    else if (!is_lazy)
        open_file(&spool);
    return spool;
}

void spool_empty(Spool *spool)
{
    if (!spool->is_open && !spool->has_failed)
        open_file(spool);
    char bytes[COPY_BYTES];
    ssize_t size;
    for (off_t done = 0;
         !spool->has_failed && (size = pread(spool->fd, bytes, sizeof bytes, done)) > 0;
         done += size)
        if ((size = write(spool->output.fd, bytes, (size_t)size)) < 0)
            spool_fail(spool, g_strerror(errno));
    if (ftruncate(spool->fd, 0) != 0 || lseek(spool->fd, 0, SEEK_SET) != 0)
        spool_fail(spool, g_strerror(errno));
}

void spool_empty_if_full(Spool *spool)
{
    if (lseek(spool->fd, 0, SEEK_CUR) > (off_t)spool->limit_bytes)
        spool_empty(spool);
}

void spool_close(Spool *spool)
{
    spool_empty(spool);
    int close_error = output_close(&spool->output);
    if (close_error)
        spool_fail(spool, g_strerror(close_error));
    close(spool->fd);
}
