/* A source file's lines, the same whatever its line ends, and with or without a byte order mark. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { MAX_SOURCE_BYTES = 64 << 20 };

typedef struct SourceFile {
    uint64_t fingerprint;
    uint64_t modified_ns;
    char *text; /* with a NUL after each line */
    GPtrArray *lines;
} SourceFile;

/* Returns NULL unless the path is that of a readable, regular file within the limit. */
SourceFile *source_file_read(const char *path);
void source_file_free(SourceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_free)

/* Lines count from 1. Returns NULL past the end. */
const char *source_file_line(const SourceFile *file, uint64_t number);
