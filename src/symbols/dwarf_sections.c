/* Inflating libc's debug file is most of the work of naming a small program, and libdeflate does it
 * in a third of zlib's time. */
#include "symbols/dwarf_sections.h"

#include "symbols/binary.h"

#include <libdeflate.h>

enum { MAX_DEFLATE_RATIO = 1032 };

static void hide_unneeded(Elf *elf)
{
    static const char *const names[] = {".debug_loclists", ".debug_loc",     ".debug_macro",
                                        ".debug_macinfo",  ".debug_frame",   ".debug_aranges",
                                        ".debug_pubnames", ".debug_pubtypes"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        GElf_Shdr header;
        Elf_Scn *section = find_section(elf, names[i], &header);
        if (!section)
            continue;
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
}

/* Returns the section's new bytes, or NULL if it stays as it is. */
static void *inflate_section(Elf *elf, Elf_Scn *section, struct libdeflate_decompressor *inflater)
{
    GElf_Shdr header;
    GElf_Chdr packing;
    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &packing))
        return NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    if (packing.ch_type != ELFCOMPRESS_ZLIB || packing.ch_size / MAX_DEFLATE_RATIO > data->d_size)
        return NULL;
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    g_autofree void *bytes = g_try_malloc(packing.ch_size);
    if (!bytes ||
        libdeflate_zlib_decompress(inflater, (char *)data->d_buf + skipped, data->d_size - skipped,
                                   bytes, packing.ch_size, NULL) != LIBDEFLATE_SUCCESS)
        return NULL;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header.sh_size = data->d_size = packing.ch_size;
    data->d_type = ELF_T_BYTE;
    gelf_update_shdr(section, &header);
    return data->d_buf = g_steal_pointer(&bytes);
}

GPtrArray *dwarf_sections_prepare(Elf *elf)
{
    hide_unneeded(elf);
    GPtrArray *memory = g_ptr_array_new_with_free_func(g_free);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    for (Elf_Scn *section = NULL; inflater && (section = elf_nextscn(elf, section));)
        g_ptr_array_add(memory, inflate_section(elf, section, inflater));
    libdeflate_free_decompressor(inflater);
    return memory;
}
