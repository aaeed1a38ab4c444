/* What the fuzzers share. Each file beside this one is a libFuzzer target. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the path of a file that holds these bytes, until the next call. */
static inline const char *file_of(const void *bytes, size_t size)
{
    static int fd;
    static char path[32];
    fd = fd ? fd : memfd_create("input", 0);
    g_assert_true(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

static inline FILE *nowhere(void)
{
    static FILE *stream;
    return stream = stream ? stream : fopen("/dev/null", "w");
}
