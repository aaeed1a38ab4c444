/* Decodes x86-64 PLT stubs: each jumps through a slot whose relocation names the target. */
#include "symbols/plt.h"

#include "base/cursor.h"

/* Returns the slot that the stub's `jmp *slot(%rip)` uses, or 0. */
static uint64_t slot_of(const uint8_t *code, uint64_t size, uint64_t address)
{
    /* Before it there may be endbr64, a bnd prefix, or (from mold) a move of the index. */
    static const size_t offsets[] = {0, 1, 4, 5, 6, 10};
    /* The table's first stub pushes a word of the GOT, and belongs to no function. */
    if (memcmp(code, "\xff\x35", 2) == 0)
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        Cursor cursor = cursor_over(code, size);
        cursor_take(&cursor, offsets[i]);
        bool is_jump = cursor_u16(&cursor) == 0x25ff;
        int64_t distance = cursor_int(&cursor, 4);
        if (is_jump && !cursor.failed)
            return address + (uint64_t)(cursor.at - code) + (uint64_t)distance;
    }
    return 0;
}

static void add_stubs(Elf *elf, const char *section_name, GArray *stubs, GHashTable *stub_by_slot)
{
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(find_section(elf, section_name, &header), NULL);
    if (!data || !data->d_buf || data->d_size < 8)
        return;
    /* A bare jump padded by a two-byte nop, or a bnd jump, makes a stub of 8 bytes. */
    const uint8_t *code = data->d_buf;
    uint64_t size = memcmp(code + 6, "\x66\x90", 2) == 0 || code[0] == 0xf2 ? 8 : 16;
    for (uint64_t at = 0; at + size <= data->d_size; at += size) {
        PltStub stub = {header.sh_addr + at, size};
        uint64_t slot = slot_of(code + at, size, stub.address);
        if (!slot)
            continue;
        g_array_append_val(stubs, stub);
        g_hash_table_insert(stub_by_slot, GSIZE_TO_POINTER(slot), GUINT_TO_POINTER(stubs->len));
    }
}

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
        if (GELF_R_TYPE(relocation.r_info) == R_X86_64_IRELATIVE)
            stub->resolver = (uint64_t)relocation.r_addend;
        else if (gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            stub->target = elf_strptr(elf, symbol_header.sh_link, symbol.st_name);
    }
}

GArray *plt_stubs(Elf *elf)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GArray *stubs = g_array_new(false, false, sizeof(PltStub));
    g_autoptr(GHashTable) stub_by_slot = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        add_stubs(elf, sections[i], stubs, stub_by_slot);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; stubs->len && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
            apply_relocations(elf, section, &header, stubs, stub_by_slot);
    return stubs;
}
