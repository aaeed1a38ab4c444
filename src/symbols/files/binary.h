/* An ELF file, held open so that it outlives its name on disk. Addresses are those of the file.
 * Once binary_keep_copy is done with, any number of threads may use it. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

typedef struct Segment {
    uint64_t address;
    uint64_t file_offset;
    uint64_t size; /* in the file */
    bool is_executable;
} Segment;

typedef struct FileSection {
    const char *name;
    GElf_Shdr header;
} FileSection;

typedef struct Binary {
    int fd; /* or -1 once many are open, and then `mapping` holds on to the file */
    void *mapping;
    char *location; /* what was opened, or NULL */
    char *path;     /* where it was, for finding the files that belong with it */
    char *build_id; /* in hex, or NULL */
    uint64_t inode;
    uint64_t size;
    uint64_t modified_ns;
    uint64_t changed_ns; /* its ctime, which no program can set back */
    bool is_copy;        /* it is a private copy, which nothing can change */

    bool is_native; /* built for the architecture that kymo runs on */
    bool is_i386;
    bool is_program; /* and so never unloaded */
    uint64_t entry;
    GArray *segments; /* the loadable ones */
    GArray *sections; /* those that have contents in the file */
    char *section_names;
    bool is_64_bit;
    Segment eh_frame_header;
    Segment dynamic;
    uint64_t dynamic_bias; /* what the loader added to pointers, in a copy of a process's memory */
} Binary;

/* These return NULL with errno set; ENOEXEC means that the file is not ELF.
 * `location` is what gets opened, and `path` is the name that the binary goes by. */
Binary *binary_open(const char *location, const char *path);
Binary *binary_from_bytes(const void *bytes, size_t size, const char *path);

void binary_close(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_close)

/* Moves to a private copy, so that writing over the file in place does no harm. */
bool binary_keep_copy(Binary *binary);

/* Whether the file was written to since it was opened. */
bool binary_has_changed(const Binary *binary);

/* Returns a new libelf handle, for one thread, or NULL. End it with elf_end. */
Elf *binary_elf(const Binary *binary);

/* Reads up to `size` bytes at an offset in the file. Returns how many it read. */
size_t binary_read_file(const Binary *binary, uint64_t offset, void *out, size_t size);

/* Returns a part of the file, or NULL. A large part is mapped, so call binary_has_changed before each
 * use. It must not outlive the binary. */
GBytes *binary_view(const Binary *binary, uint64_t offset, uint64_t size);

/* Reads up to `size` bytes, stopping at the end of the segment. Returns how many it read. */
size_t binary_read(const Binary *binary, uint64_t address, void *out, size_t size);

/* Likewise, into new memory. Never NULL. */
GBytes *binary_read_bytes(const Binary *binary, uint64_t address, uint64_t size);

/* Returns a section's contents, decompressed, or NULL if it has none. */
GBytes *binary_read_section(const Binary *binary, const char *name, uint64_t *address);

/* Returns the section of this name, if it has contents in the file. */
Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* Returns the header of the section of this name, or NULL. A .dwo file has several for its types beside
 * the one for its code, so this takes the largest. */
const GElf_Shdr *binary_section(const Binary *binary, const char *name);
