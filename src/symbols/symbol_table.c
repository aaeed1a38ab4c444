/* Gathers code symbols, picks one name for each address, and searches them. */
#include "symbols/symbol_table.h"

#include "base/cursor.h"
#include "base/search.h"
#include "symbols/dynamic_symbols.h"
#include "symbols/files/debug_file.h"
#include "symbols/folded_code.h"
#include "symbols/plt.h"

/* How many symbols may lie inside another, as the entry points of assembly code do. */
enum { MAX_NESTED_SYMBOLS = 8 };

enum { VERSION_HIDDEN = 0x8000, GO_RANK = 0 };

struct SymbolTable {
    GArray *symbols;
    GPtrArray *strings; /* of GBytes, which the names point into */
    GStringChunk *stub_names;
    Binary *packed_symbols;
    GPtrArray *folded_names;
    bool has_full_table;
    bool is_damaged;
};

/* Prefers what a caller would have written: malloc to __libc_malloc, free to the outdated cfree. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name, bool is_outdated)
{
    size_t length = strcspn(name, "@");
    is_outdated |= name[length] && name[length + 1] != '@';
    bool is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    size_t underscores = g_str_has_prefix(name, "__vdso_") ? 0 : 1 + MIN(strspn(name, "_"), 6);
    return (uint32_t)(!symbol->st_size << 30 | is_local << 29 | is_outdated << 28 |
                      underscores << 24 | MIN(length, 0xffffff));
}

static void add(SymbolTable *table, const GElf_Sym *symbol, const char *name, uint64_t label_end,
                bool is_outdated)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
        symbol->st_shndx == SHN_UNDEF)
        return;
    table->is_damaged |= !name;
    if (!name || !*name)
        return;
    CodeSymbol entry = {
        .address = symbol->st_value,
        .end = symbol->st_size ? symbol->st_value + symbol->st_size : label_end,
        .name = name,
        .rank = rank_of(symbol, name, is_outdated),
        .is_weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK,
        .is_resolver = type == STT_GNU_IFUNC,
        .is_label = !symbol->st_size,
    };
    if (entry.end > entry.address)
        g_array_append_val(table->symbols, entry);
}

static const char *name_in(GBytes *strings, uint64_t offset)
{
    Cursor names = cursor_over(g_bytes_get_data(strings, NULL), g_bytes_get_size(strings));
    cursor_take(&names, offset);
    const char *name = cursor_string(&names);
    return names.failed ? NULL : name;
}

/* Returns false if there is no such section. */
static bool add_section(SymbolTable *table, const Binary *binary, Elf *elf,
                        const char *section_name)
{
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, section_name, &header);
    if (!section)
        return false;
    bool is_full = header.sh_type == SHT_SYMTAB;
    GElf_Shdr other;
    Elf_Data *versions =
        is_full ? NULL : elf_getdata(find_section(elf, ".gnu.version", &other), NULL);
    Elf_Data *data = elf_getdata(section, NULL);
    GBytes *strings =
        gelf_getshdr(elf_getscn(elf, header.sh_link), &other) && other.sh_type == SHT_STRTAB
            ? binary_view(binary, other.sh_offset, other.sh_size)
            : NULL;
    table->is_damaged |= !data || !strings;
    if (!strings)
        return true;
    g_ptr_array_add(table->strings, strings);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (!gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &other) ||
            !(other.sh_flags & SHF_EXECINSTR))
            continue;
        GElf_Versym version = 0;
        gelf_getversym(versions, i, &version);
        /* Among exported symbols alone, the next one says nothing of where a label's code ends. */
        uint64_t label_end = is_full ? other.sh_addr + other.sh_size : 0;
        add(table, &symbol, name_in(strings, symbol.st_name), label_end, version & VERSION_HIDDEN);
    }
    return true;
}

static void add_from_segments(SymbolTable *table, const Binary *binary)
{
    g_autoptr(GBytes) symbols = NULL;
    GBytes *strings = NULL;
    bool is_read = dynamic_symbols_read(binary, &symbols, &strings);
    if (strings)
        g_ptr_array_add(table->strings, strings);
    const Elf64_Sym *symbol = is_read ? g_bytes_get_data(symbols, NULL) : NULL;
    for (size_t i = 0; symbol && i < g_bytes_get_size(symbols) / sizeof *symbol; i++)
        if (name_in(strings, symbol[i].st_name))
            add(table, &symbol[i], name_in(strings, symbol[i].st_name), 0, false);
}

/* For a file that has the binary's symbols. Returns false if it is NULL or has none. */
static bool add_file(SymbolTable *table, const Binary *file)
{
    Elf *elf = file ? binary_elf(file) : NULL;
    bool has_symbols = add_section(table, file, elf, ".symtab");
    elf_end(elf);
    return has_symbols;
}

/* A radix sort. The recorder may wait for this with samples piling up, and for a program with
 * 100,000 symbols a comparison sort takes longer than the rings last. */
static void sort_by_address(CodeSymbol *symbols, size_t count)
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    uint64_t varying_bits = 0;
    for (size_t i = 0; i < count; i++)
        varying_bits |= symbols[i].address ^ symbols[0].address;
    g_autofree CodeSymbol *unsorted = g_new(CodeSymbol, count);
    for (unsigned shift = 0; shift < 64 && varying_bits >> shift; shift += DIGIT_BITS) {
        memcpy(unsorted, symbols, count * sizeof *symbols);
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(unsorted[i].address >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < count; i++)
            symbols[starts[(unsorted[i].address >> shift) % DIGITS]++] = unsorted[i];
    }
}

/* Sorts, keeps the best name of each address, and drops labels inside functions. */
static void tidy(SymbolTable *table)
{
    GArray *array = table->symbols;
    CodeSymbol *symbols = (CodeSymbol *)(void *)array->data;
    sort_by_address(symbols, array->len);
    guint kept = 0;
    uint64_t covered_end = 0;
    for (guint i = 0; i < array->len; i++) {
        CodeSymbol symbol = symbols[i];
        guint first = i;
        for (; i + 1 < array->len && symbols[i + 1].address == symbol.address; i++)
            symbol = symbols[i + 1].rank < symbol.rank ? symbols[i + 1] : symbol;
        const char **folded =
            i > first && symbol.rank != GO_RANK
                ? folded_names(symbols + first, i + 1 - first, table->has_full_table)
                : NULL;
        if (folded)
            g_ptr_array_add(table->folded_names, folded);
        symbol.folded = folded ? folded : symbol.folded;
        if (symbol.is_label && symbol.address < covered_end)
            continue;
        CodeSymbol *previous = kept ? &symbols[kept - 1] : NULL;
        if (previous && previous->is_label)
            previous->end = MIN(previous->end, symbol.address);
        if (!symbol.is_label)
            covered_end = MAX(covered_end, symbol.end);
        symbols[kept++] = symbol;
    }
    g_array_set_size(array, kept);
}

static void add_stubs(SymbolTable *table, Elf *elf)
{
    g_autoptr(GArray) stubs = plt_stubs(elf);
    g_autoptr(GArray) named = g_array_new(false, false, sizeof(CodeSymbol));
    for (guint i = 0; i < stubs->len; i++) {
        const PltStub *stub = &g_array_index(stubs, PltStub, i);
        const CodeSymbol *ifunc = stub->resolver ? symbol_table_find(table, stub->resolver) : NULL;
        const char *name = ifunc ? ifunc->name : stub->target;
        CodeSymbol symbol = {stub->address, stub->address + stub->size,
                             name && *name ? g_string_chunk_insert(table->stub_names, name)
                                           : "[ifunc]",
                             .is_stub = true};
        g_array_append_val(named, symbol);
    }
    g_array_append_vals(table->symbols, named->data, named->len);
    tidy(table);
}

static bool has_broken_sections(Elf *elf)
{
    GElf_Ehdr header;
    size_t names = 0;
    return !gelf_getehdr(elf, &header) ||
           (header.e_shoff && (elf_getshdrstrndx(elf, &names) != 0 || !elf_strptr(elf, names, 0)));
}

SymbolTable *symbol_table_load(const Binary *binary, const Binary *debug_file)
{
    SymbolTable *table = g_new0(SymbolTable, 1);
    table->symbols = g_array_new(false, false, sizeof(CodeSymbol));
    table->strings = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    table->stub_names = g_string_chunk_new(256);
    table->folded_names = g_ptr_array_new_with_free_func(g_free);
    Elf *elf = binary_elf(binary);
    table->is_damaged = has_broken_sections(elf);
    table->has_full_table =
        add_file(table, debug_file) || add_section(table, binary, elf, ".symtab") ||
        add_file(table, table->packed_symbols = debug_file_unpack_symbols(binary));
    if (!add_section(table, binary, elf, ".dynsym"))
        add_from_segments(table, binary);
    tidy(table);
    if (binary->is_native)
        add_stubs(table, elf);
    elf_end(elf);
    return table;
}

void symbol_table_add_go(SymbolTable *table, const GoTable *go)
{
    GoFunction function;
    for (size_t i = 0; i < go_table_count(go); i++)
        if (go_table_get(go, i, &function))
            g_array_append_vals(
                table->symbols,
                &(CodeSymbol){function.start, function.end, function.name, .rank = GO_RANK}, 1);
    tidy(table);
}

void symbol_table_free(SymbolTable *table)
{
    g_ptr_array_unref(table->folded_names);
    g_array_unref(table->symbols);
    g_ptr_array_unref(table->strings);
    g_string_chunk_free(table->stub_names);
    g_clear_pointer(&table->packed_symbols, binary_close);
    g_free(table);
}

const CodeSymbol *symbol_table_find(const SymbolTable *table, uint64_t address)
{
    const CodeSymbol *symbols = (const CodeSymbol *)(void *)table->symbols->data;
    size_t count = count_at_most(symbols, table->symbols->len, sizeof *symbols, address);
    for (size_t back = 1; back <= MIN(count, MAX_NESTED_SYMBOLS); back++)
        if (address < symbols[count - back].end)
            return &symbols[count - back];
    return NULL;
}

size_t symbol_table_count(const SymbolTable *table)
{
    return table->symbols->len;
}

const CodeSymbol *symbol_table_get(const SymbolTable *table, size_t index)
{
    return &g_array_index(table->symbols, CodeSymbol, index);
}

bool symbol_table_is_damaged(const SymbolTable *table)
{
    return table->is_damaged;
}
