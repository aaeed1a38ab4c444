/* Reads in small pieces, since the caller may have little stack and no heap. */
#include "channel/program_file.h"

#include "base/system_call.h"

#include <string.h>

enum { HEADERS_PER_READ = 8, ENTRIES_PER_READ = 16, TEXT_PER_READ = 512, MOST_TEXT_BYTES = 8192 };

/* Returns how many whole items it read. */
static size_t read_items(long fd, Elf64_Off offset, void *items, size_t item_bytes, size_t count)
{
    long size = system_call(SYS_pread64, fd, items, item_bytes * count, offset);
    return size > 0 ? (size_t)size / item_bytes : 0;
}

static size_t smaller(size_t first, size_t second)
{
    return first < second ? first : second;
}

/* `address` is 0, or that of the strings, whose offset it then finds. */
static void read_segments(ProgramFile *file, const Elf64_Ehdr *header, Elf64_Addr address)
{
    Elf64_Phdr segments[HEADERS_PER_READ] = {0};
    for (size_t first = 0; first < header->e_phnum; first += HEADERS_PER_READ) {
        size_t count =
            read_items(file->fd, header->e_phoff + first * sizeof *segments, segments,
                       sizeof *segments, smaller(HEADERS_PER_READ, header->e_phnum - first));
        for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
            if (segment->p_type == PT_INTERP)
                file->loader_offset = segment->p_offset;
            if (segment->p_type == PT_DYNAMIC) {
                file->dynamic_offset = segment->p_offset;
                file->dynamic_count = segment->p_filesz / sizeof(Elf64_Dyn);
            }
            if (address && segment->p_type == PT_LOAD &&
                address - segment->p_vaddr < segment->p_filesz) {
                file->strings_offset = segment->p_offset + (address - segment->p_vaddr);
                return;
            }
        }
    }
}

/* Finds the next entry with a tag, at or after `position`, and moves that past it. */
static bool next_entry(const ProgramFile *file, size_t *position, Elf64_Sxword tag,
                       Elf64_Xword *value)
{
    Elf64_Dyn entries[ENTRIES_PER_READ] = {0};
    while (*position < file->dynamic_count) {
        size_t count =
            read_items(file->fd, file->dynamic_offset + *position * sizeof *entries, entries,
                       sizeof *entries, smaller(ENTRIES_PER_READ, file->dynamic_count - *position));
        for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++) {
            if (entries[i].d_tag == tag) {
                *value = entries[i].d_un.d_val;
                *position += i + 1;
                return true;
            }
        }
        if (!count || entries[count - 1].d_tag == DT_NULL)
            break;
        *position += count;
    }
    return false;
}

ProgramFile program_file_read(long fd, const Elf64_Ehdr *header)
{
    ProgramFile file = {fd};
    read_segments(&file, header, 0);
    Elf64_Xword address = 0;
    if (next_entry(&file, &(size_t){0}, DT_STRTAB, &address))
        read_segments(&file, header, address);
    return file;
}

void program_file_string(const ProgramFile *file, Elf64_Off offset, char *text, size_t size)
{
    text[read_items(file->fd, offset, text, 1, size - 1)] = '\0';
}

bool program_file_next_library(const ProgramFile *file, size_t *position, char *name, size_t size)
{
    Elf64_Xword offset = 0;
    if (!file->strings_offset || !next_entry(file, position, DT_NEEDED, &offset))
        return false;
    program_file_string(file, file->strings_offset + offset, name, size);
    return true;
}

bool program_file_mentions(const ProgramFile *file, const char *text)
{
    Elf64_Xword size = 0;
    if (!file->strings_offset || !next_entry(file, &(size_t){0}, DT_STRSZ, &size))
        return false;
    size = smaller(size, MOST_TEXT_BYTES);
    size_t length = strlen(text);
    char piece[TEXT_PER_READ];
    for (size_t at = 0; at < size; at += sizeof piece - length) {
        size_t count = read_items(file->fd, file->strings_offset + at, piece, 1,
                                  smaller(sizeof piece, size - at));
        if (memmem(piece, count, text, length))
            return true;
    }
    return false;
}
