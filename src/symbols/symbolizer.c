/* Chooses the files to read names from, and merges what symbols and DWARF say. */
#include "symbols/symbolizer.h"

#include "symbols/debug_file.h"
#include "symbols/demangle.h"

#include <string.h>

enum { MAX_HASTY_DEBUG_BYTES = 256 << 10 };

struct Symbolizer {
    const Binary *binary;
    Binary *debug_file;
    SymbolTable *symbols;
    DebugInfo *debug_info;
    GHashTable *readable_names; /* by the address of the linker name */
    GStringChunk *text;
    bool has_changed;
};

static bool is_slow_to_open(const Binary *debug_file)
{
    return debug_file && g_str_has_prefix(debug_file->path, "/usr/lib/debug/") &&
           debug_file->size > MAX_HASTY_DEBUG_BYTES;
}

static Symbolizer *open_symbolizer(const Binary *binary, const gint *cancelled, bool is_in_haste)
{
    Symbolizer *symbolizer = g_new0(Symbolizer, 1);
    symbolizer->binary = binary;
    symbolizer->readable_names = g_hash_table_new(NULL, NULL);
    symbolizer->text = g_string_chunk_new(1 << 12);
    symbolizer->has_changed = binary_has_changed(binary);
    if (symbolizer->has_changed)
        return symbolizer;

    const Binary *described = binary;
    if (!binary_has_debug_info(binary)) {
        symbolizer->debug_file = debug_file_find(binary);
        if (!symbolizer->debug_file)
            symbolizer->debug_file = debug_file_download(binary, cancelled);
        described = symbolizer->debug_file;
    }
    symbolizer->symbols = symbol_table_load(binary, symbolizer->debug_file);
    if (described && binary_has_debug_info(described) &&
        !(is_in_haste && is_slow_to_open(symbolizer->debug_file)))
        symbolizer->debug_info = debug_info_open(described);
    return symbolizer;
}

Symbolizer *symbolizer_new(const Binary *binary, const gint *cancelled)
{
    return open_symbolizer(binary, cancelled, false);
}

Symbolizer *symbolizer_new_in_haste(const Binary *binary, const gint *cancelled)
{
    return open_symbolizer(binary, cancelled, true);
}

void symbolizer_free(Symbolizer *symbolizer)
{
    g_clear_pointer(&symbolizer->debug_info, debug_info_close);
    g_clear_pointer(&symbolizer->symbols, symbol_table_free);
    g_clear_pointer(&symbolizer->debug_file, binary_close);
    g_hash_table_unref(symbolizer->readable_names);
    g_string_chunk_free(symbolizer->text);
    g_free(symbolizer);
}

static void set_name(Symbolizer *symbolizer, NamedPlace *place, const char *linker_name)
{
    const char *readable = g_hash_table_lookup(symbolizer->readable_names, linker_name);
    if (!readable) {
        g_autofree char *demangled = demangle(linker_name);
        readable = g_string_chunk_insert(symbolizer->text, demangled);
        g_hash_table_insert(symbolizer->readable_names, (void *)linker_name, (void *)readable);
    }
    place->function = readable;
    if (strcmp(readable, linker_name) != 0)
        place->mangled = g_string_chunk_insert_const(symbolizer->text, linker_name);
}

static void name_stub(Symbolizer *symbolizer, const CodeSymbol *stub, NamedPlace *place)
{
    g_autofree char *target = demangle(stub->name);
    g_autofree char *name = g_strconcat(target, "@plt", NULL);
    *place = (NamedPlace){.function = g_string_chunk_insert_const(symbolizer->text, name)};
}

/* Gives an inlined function the name that its out-of-line copy has, so that they share a row. */
static const char *best_name(const Symbolizer *symbolizer, const SourcePlace *source)
{
    const CodeSymbol *symbol =
        source->own_code ? symbol_table_find(symbolizer->symbols, source->own_code) : NULL;
    return symbol && symbol->address == source->own_code ? symbol->name : source->name;
}

size_t symbolizer_lookup(Symbolizer *symbolizer, uint64_t address, uint64_t function_start,
                         NamedPlace places[MAX_INLINE_DEPTH])
{
    places[0] = (NamedPlace){0};
    /* The files are mapped: reading one that has been written over gives wrong names or SIGBUS. */
    symbolizer->has_changed |=
        binary_has_changed(symbolizer->binary) ||
        (symbolizer->debug_file && binary_has_changed(symbolizer->debug_file));
    if (symbolizer->has_changed)
        return 1;

    const CodeSymbol *symbol = symbol_table_find(symbolizer->symbols, address);
    if (symbol && symbol->is_label && symbol->address < function_start)
        symbol = NULL;
    if (symbol && symbol->is_stub) {
        name_stub(symbolizer, symbol, &places[0]);
        return 1;
    }
    SourcePlace sources[MAX_INLINE_DEPTH];
    size_t count =
        symbolizer->debug_info ? debug_info_lookup(symbolizer->debug_info, address, sources) : 0;
    if (!count)
        sources[count++] = (SourcePlace){0};
    for (size_t i = 0; i < count; i++) {
        places[i] = (NamedPlace){.source = sources[i]};
        const char *name = i == 0 && symbol ? symbol->name : best_name(symbolizer, &sources[i]);
        if (name)
            set_name(symbolizer, &places[i], name);
    }
    return count;
}

const CodeSymbol *symbolizer_symbol_at(const Symbolizer *symbolizer, uint64_t address)
{
    return symbolizer->has_changed ? NULL : symbol_table_find(symbolizer->symbols, address);
}

const CodeSymbol *symbolizer_symbol(const Symbolizer *symbolizer, size_t index)
{
    return symbolizer->has_changed || index >= symbol_table_count(symbolizer->symbols)
               ? NULL
               : symbol_table_get(symbolizer->symbols, index);
}

const char *symbolizer_problem(const Symbolizer *symbolizer)
{
    if (symbolizer->has_changed)
        return "was written over during the run, so some of its code has no names; replace such "
               "files by renaming";
    if (symbol_table_is_damaged(symbolizer->symbols))
        return "has damaged ELF sections or symbols, so some of its code has no names; rebuild it";
    if (symbolizer->debug_info && debug_info_is_damaged(symbolizer->debug_info))
        return "has DWARF debug information that is damaged or unsupported, so lines and inlined "
               "calls may be missing; rebuild it, unless kymo ran short of memory in reading it";
    return NULL;
}
