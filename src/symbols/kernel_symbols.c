/* A line is "ADDRESS TYPE NAME", and for a module, a tab and its name. */
#include "symbols/kernel_symbols.h"

#include "base/search.h"

#include <glib.h>
#include <stdio.h>

/* An address further than this from the symbol before it is in code that has none. */
enum { MAX_FUNCTION_BYTES = 1 << 18, MAX_LINE_BYTES = 1024 };

typedef struct KernelSymbol {
    uint64_t address;
    const char *name;
    char type;
    bool is_in_module;
} KernelSymbol;

struct KernelSymbols {
    GArray *all; /* by address */
    GStringChunk *names;
};

static bool read_symbol(FILE *file, char line[MAX_LINE_BYTES], KernelSymbol *symbol)
{
    while (fgets_unlocked(line, MAX_LINE_BYTES, file)) {
        char *rest;
        symbol->address = g_ascii_strtoull(line, &rest, 16);
        if (strlen(rest) < 4)
            continue;
        symbol->type = rest[1];
        symbol->name = rest + 3;
        rest += 3 + strcspn(rest + 3, "\t\n");
        symbol->is_in_module = *rest == '\t';
        *rest = '\0';
        return true;
    }
    return false;
}

/* Of the names at one address, the best comes last: global, with few underscores, and long. */
static int compare_symbols(const void *left_pointer, const void *right_pointer)
{
    const KernelSymbol *left = left_pointer;
    const KernelSymbol *right = right_pointer;
    int order = compare_u64(left->address, right->address);
    order = order ? order : compare_u64(left->type == 'T', right->type == 'T');
    order = order ? order : compare_u64(strspn(right->name, "_"), strspn(left->name, "_"));
    return order ? order : compare_u64(strlen(left->name), strlen(right->name));
}

KernelSymbols *kernel_symbols_load(const char *path)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    KernelSymbols *symbols = g_new(KernelSymbols, 1);
    *symbols = (KernelSymbols){g_array_new(false, false, sizeof(KernelSymbol)),
                               g_string_chunk_new(1 << 16)};
    char line[MAX_LINE_BYTES];
    bool is_sorted = true;
    for (KernelSymbol symbol; read_symbol(file, line, &symbol);) {
        if (!symbol.address || !strchr("tTwW", symbol.type))
            continue;
        GArray *all = symbols->all;
        const KernelSymbol *last =
            all->len ? &g_array_index(all, KernelSymbol, all->len - 1) : NULL;
        bool is_alias = last && last->address == symbol.address;
        if (is_alias && compare_symbols(&symbol, last) < 0)
            continue;
        is_sorted &= !last || last->address <= symbol.address;
        g_array_set_size(all, all->len - is_alias);
        symbol.name = g_string_chunk_insert(symbols->names, symbol.name);
        g_array_append_val(all, symbol);
    }
    fclose(file);
    if (!is_sorted)
        g_array_sort(symbols->all, compare_symbols);
    if (!symbols->all->len)
        g_clear_pointer(&symbols, kernel_symbols_free);
    return symbols;
}

void kernel_symbols_free(KernelSymbols *symbols)
{
    g_array_unref(symbols->all);
    g_string_chunk_free(symbols->names);
    g_free(symbols);
}

const char *kernel_symbols_find(const KernelSymbols *symbols, uint64_t address, bool takes_modules)
{
    size_t count =
        count_at_most(symbols->all->data, symbols->all->len, sizeof(KernelSymbol), address);
    const KernelSymbol *symbol =
        count ? &g_array_index(symbols->all, KernelSymbol, count - 1) : NULL;
    return symbol && address - symbol->address < MAX_FUNCTION_BYTES &&
                   (takes_modules || !symbol->is_in_module)
               ? symbol->name
               : NULL;
}

uint64_t kernel_symbol_address(const char *path, const char *name)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    char line[MAX_LINE_BYTES];
    uint64_t address = 0;
    for (KernelSymbol symbol; file && read_symbol(file, line, &symbol);) {
        if (g_str_equal(symbol.name, name)) {
            address = symbol.address;
            break;
        }
    }
    if (file)
        fclose(file);
    return address;
}
