/* An external linker merges the table into another section, and may leave pointers to relocations. */
#include "symbols/go/go_sections.h"

#include <string.h>

enum { WORD = sizeof(uint64_t) };

static bool is_relative(const GElf_Rela *relocation)
{
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    return type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE;
}

/* Returns the section's bytes as they would be in memory with no bias, or NULL. */
static uint8_t *read_relocated(const Binary *binary, Elf *elf, const char *name, GElf_Shdr *header)
{
    if (!find_section(elf, name, header) || header->sh_size > binary->size)
        return NULL;
    uint8_t *bytes = g_malloc(header->sh_size);
    header->sh_size = binary_read_file(binary, header->sh_offset, bytes, header->sh_size);
    GElf_Shdr other;
    for (Elf_Scn *section = NULL;
         header->sh_flags & SHF_WRITE && (section = elf_nextscn(elf, section));) {
        bool is_table = gelf_getshdr(section, &other) && other.sh_type == SHT_RELA;
        Elf_Data *data = is_table ? elf_getdata(section, NULL) : NULL;
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            uint64_t at = relocation.r_offset - header->sh_addr;
            if (at < header->sh_size && header->sh_size - at >= WORD && is_relative(&relocation))
                memcpy(bytes + at, &relocation.r_addend, WORD);
        }
    }
    return bytes;
}

/* A header has a magic number, two zeroes, and the sizes of an instruction and of a pointer. */
static bool is_header(const uint8_t bytes[WORD], GoRelease *release)
{
    *release = bytes[0] == 0xfa ? GO_1_16 : bytes[0] == 0xf0 ? GO_1_18 : GO_1_20;
    return (bytes[0] == 0xfa || bytes[0] == 0xf0 || bytes[0] == 0xf1) &&
           memcmp(bytes + 1, "\xff\xff\xff\0\0", 5) == 0 && (bytes[6] == 1 || bytes[6] == 4) &&
           bytes[7] == WORD;
}

/* The description begins with a pointer to the table, and one to the names inside that. */
static bool find_module(const Binary *binary, Elf *elf, uint64_t table_address,
                        GoSections *sections)
{
    static const char *const names[] = {".go.module", ".noptrdata"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        GElf_Shdr header;
        g_autofree uint8_t *bytes = read_relocated(binary, elf, names[i], &header);
        for (size_t at = 0; bytes && at + sizeof sections->module <= header.sh_size; at += WORD) {
            if (memcmp(bytes + at, &table_address, WORD) != 0)
                continue;
            memcpy(sections->module, bytes + at, sizeof sections->module);
            if (sections->module[1] - table_address - 1 < sections->table_bytes)
                return true;
        }
    }
    return false;
}

bool go_sections_read(const Binary *binary, GoSections *sections)
{
    static const char *const names[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    Elf *elf = binary_elf(binary);
    sections->table = NULL;
    for (size_t i = 0; !sections->table && i < G_N_ELEMENTS(names); i++) {
        GElf_Shdr header;
        g_autofree uint8_t *bytes = read_relocated(binary, elf, names[i], &header);
        for (size_t at = 0; bytes && at + WORD <= header.sh_size; at += WORD) {
            sections->table_bytes = header.sh_size - at;
            if (is_header(bytes + at, &sections->release) &&
                find_module(binary, elf, header.sh_addr + at, sections)) {
                sections->table =
                    at ? g_memdup2(bytes + at, sections->table_bytes) : g_steal_pointer(&bytes);
                break;
            }
        }
    }
    elf_end(elf);
    return sections->table;
}
