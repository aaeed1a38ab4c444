/* Reads what the loader would read of an ELF file. Async-signal-safe; leaves errno alone. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct ProgramFile {
    long fd;
    Elf64_Off loader_offset; /* of the loader's path, or 0 if the file names none */
    Elf64_Off dynamic_offset;
    size_t dynamic_count;
    Elf64_Off strings_offset; /* of the dynamic section's strings, or 0 */
} ProgramFile;

/* `fd` stays the caller's. */
ProgramFile program_file_read(long fd, const Elf64_Ehdr *header);

/* Copies the string at an offset in the file, cut to fit. */
void program_file_string(const ProgramFile *file, Elf64_Off offset, char *text, size_t size);

/* Copies the name of the next library that the file needs. `position` starts at 0. Returns false
 * after the last one. */
bool program_file_next_library(const ProgramFile *file, size_t *position, char *name, size_t size);

/* Whether a short text is in the first few kilobytes of the dynamic strings, where a loader has the
 * names of all its versions. */
bool program_file_mentions(const ProgramFile *file, const char *text);
