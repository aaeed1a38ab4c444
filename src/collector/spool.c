/* The buffer between the writer and the file: a file in memory. */
#include "collector/spool.h"

#include "util/printable.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COPY_BYTES = 64 << 10 };

static void give_up(Spool *spool, const char *line)
{
    g_autofree char *shown = printable(line);
    if (!spool->has_failed)
        fprintf(stderr, "kymo: KYMO_OUTPUT: %s. The program runs on unrecorded\n", shown);
    spool->has_failed = true;
}

void spool_fail(Spool *spool, const char *cause)
{
    g_autofree char *line = g_strdup_printf("cannot write %s: %s", spool->path, cause);
    give_up(spool, line);
}

static void open_file(Spool *spool)
{
    g_autoptr(GError) error = NULL;
    spool->output = output_open(spool->path, OUTPUT_LIVE_RECORDING, &error);
    if (!spool->output || !output_commit(spool->output, &error)) {
        give_up(spool, error->message);
    } else if (output_diversion(spool->output)) {
        g_autofree char *shown = printable(output_diversion(spool->output));
        fprintf(stderr, "kymo: %s\n", shown);
    }
}

Spool spool_new(const char *path, uint64_t limit_bytes, bool is_lazy)
{
    Spool spool = {path, limit_bytes, memfd_create("kymo-spool", MFD_CLOEXEC)};
    if (spool.fd < 0)
        spool_fail(&spool, g_strerror(errno));
    else if (!is_lazy)
        open_file(&spool);
    return spool;
}

void spool_empty(Spool *spool)
{
    if (!spool->output && !spool->has_failed)
        open_file(spool);
    char bytes[COPY_BYTES];
    ssize_t size;
    for (off_t done = 0;
         !spool->has_failed && (size = pread(spool->fd, bytes, sizeof bytes, done)) > 0;
         done += size)
        if ((size = write(output_fd(spool->output), bytes, (size_t)size)) < 0)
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
    g_autoptr(GError) error = NULL;
    if (spool->output && !output_close(spool->output, &error))
        give_up(spool, error->message);
    close(spool->fd);
}
