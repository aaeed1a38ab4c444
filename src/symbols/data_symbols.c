/* Finds the variable that covers an address. */
#include "symbols/data_symbols.h"

#include "base/search.h"
#include "symbols/demangle.h"
#include "symbols/files/debug_file.h"

#include <inttypes.h>

/* Demangling takes stack in proportion to the name, and this runs on an ordinary thread. */
enum { MAX_DEMANGLED_NAME_BYTES = 4096 };

typedef struct Variable {
    uint64_t address;
    uint64_t size;
    const char *name;
} Variable;

struct DataSymbols {
    const Binary *binary;
    uint64_t end; /* of the binary in memory, zeroed data included */
    GArray *variables;
    GStringChunk *text;
};

DataSymbols *data_symbols_new(const Binary *binary)
{
    DataSymbols *symbols = g_new(DataSymbols, 1);
    *symbols = (DataSymbols){binary, .text = g_string_chunk_new(1 << 12)};
    Elf *elf = binary_has_changed(binary) ? NULL : binary_elf(binary);
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_LOAD)
            symbols->end = MAX(symbols->end, header.p_vaddr + header.p_memsz);
    elf_end(elf);
    return symbols;
}

void data_symbols_free(DataSymbols *symbols)
{
    g_clear_pointer(&symbols->variables, g_array_unref);
    g_string_chunk_free(symbols->text);
    g_free(symbols);
}

static bool load_section(DataSymbols *symbols, const Binary *binary, const char *section_name)
{
    Elf *elf = binary && !binary_has_changed(binary) ? binary_elf(binary) : NULL;
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(find_section(elf, section_name, &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        bool is_variable = GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size;
        const char *name = is_variable ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
        if (!name || !*name)
            continue;
        Variable variable = {symbol.st_value, symbol.st_size,
                             g_string_chunk_insert(symbols->text, name)};
        g_array_append_val(symbols->variables, variable);
    }
    elf_end(elf);
    return data;
}

static void load(DataSymbols *symbols)
{
    symbols->variables = g_array_new(false, false, sizeof(Variable));
    if (!load_section(symbols, symbols->binary, ".symtab")) {
        g_autoptr(Binary) debug_file = debug_file_find(symbols->binary);
        if (!load_section(symbols, debug_file, ".symtab"))
            load_section(symbols, symbols->binary, ".dynsym");
    }
    g_array_sort(symbols->variables, compare_leading_key);
}

char *data_symbols_name(DataSymbols *symbols, uint64_t address)
{
    if (address >= symbols->end)
        return NULL;
    if (!symbols->variables)
        load(symbols);
    const GArray *variables = symbols->variables;
    size_t count = count_at_most(variables->data, variables->len, sizeof(Variable), address);
    const Variable *variable = count ? &g_array_index(variables, Variable, count - 1) : NULL;
    if (!variable || address - variable->address >= variable->size)
        return NULL;
    g_autofree char *bounded = g_strndup(variable->name, MAX_DEMANGLED_NAME_BYTES);
    g_autofree char *name = demangle(bounded);
    uint64_t offset = address - variable->address;
    return offset ? g_strdup_printf("%s+0x%" PRIx64, name, offset) : g_steal_pointer(&name);
}
