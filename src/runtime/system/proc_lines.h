/* Reads a file of /proc line by line. Async-signal-safe; leaves errno alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { PROC_LINE_BYTES = 96, PROC_BUFFER_BYTES = 512 };

typedef struct ProcLines {
    long fd; /* negative if the file could not be opened */
    size_t at;
    size_t size;
    char buffer[PROC_BUFFER_BYTES];
    char line[PROC_LINE_BYTES]; /* the start of the current one */
} ProcLines;

void proc_lines_open(ProcLines *lines, const char *path);

/* Returns false at the end, and then closes the file. */
bool proc_lines_next(ProcLines *lines);
