/* Each stub jumps through a slot, whose relocation names the target. */
#include "symbols/plt.h"

static void apply_relocations(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, GArray *stubs,
                              GHashTable *stub_by_slot)
{
    Elf_Scn *symbol_section = elf_getscn(elf, header->sh_link);
    GElf_Shdr symbol_header;
    if (!gelf_getshdr(symbol_section, &symbol_header))
        return;
    Elf_Data *symbols = elf_getdata(symbol_section, NULL);
    Elf_Data *relocations = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        guint position = GPOINTER_TO_UINT(
            g_hash_table_lookup(stub_by_slot, GSIZE_TO_POINTER(relocation.r_offset)));
        if (!position)
            continue;
        PltStub *stub = &g_array_index(stubs, PltStub, position - 1);
        GElf_Sym symbol;
        if (GELF_R_TYPE(relocation.r_info) == plt_ifunc_relocation)
            stub->resolver = (uint64_t)relocation.r_addend;
        else if (gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            stub->target = elf_strptr(elf, symbol_header.sh_link, symbol.st_name);
    }
}

/* What comes before the first stub in .plt leads to the loader, at a function's first call. */
static void add_lazy_entry(Elf *elf, GArray *stubs)
{
    GElf_Shdr header;
    if (!stubs->len || !find_section(elf, ".plt", &header))
        return;
    PltStub entry = {header.sh_addr, header.sh_size, .target = "_dl_runtime_resolve"};
    entry.size = MIN(entry.size, g_array_index(stubs, PltStub, 0).address - entry.address);
    if (entry.size)
        g_array_append_val(stubs, entry);
}

GArray *plt_stubs(Elf *elf)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GArray *stubs = g_array_new(false, false, sizeof(PltStub));
    GElf_Shdr header;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const Elf_Data *data = elf_getdata(find_section(elf, sections[i], &header), NULL);
        if (data && data->d_buf && data->d_size >= 8)
            plt_decode(data->d_buf, data->d_size, header.sh_addr, stubs);
    }
    g_autoptr(GHashTable) stub_by_slot = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < stubs->len; i++)
        g_hash_table_insert(stub_by_slot, GSIZE_TO_POINTER(g_array_index(stubs, PltStub, i).slot),
                            GUINT_TO_POINTER(i + 1));
    for (Elf_Scn *section = NULL; stubs->len && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
            apply_relocations(elf, section, &header, stubs, stub_by_slot);
    add_lazy_entry(elf, stubs);
    return stubs;
}
