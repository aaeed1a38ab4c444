/* Chooses the files to read names from, and merges what symbols and DWARF say. */
#include "symbols/symbolizer.h"

#include "symbols/demangle.h"
#include "symbols/files/debug_file.h"
#include "symbols/folded_code.h"

#include <string.h>

enum { MAX_HASTY_DEBUG_BYTES = 256 << 10, CHECK_PERIOD_US = 100 };

struct Symbolizer {
    const Binary *binary;
    Binary *debug_file;
    Binary *shared_file;
    char *shared_name; /* NULL unless the debug information refers to a shared file */
    SymbolTable *symbols;
    GoTable *go;
    DebugFiles debug_files;
    bool spares_memory;
    DebugInfo *debug_info;
    GHashTable *readable_names; /* by the address of the linker name */
    GStringChunk *text;
    bool has_changed;
    gint64 check_time_us;
    bool has_unknown_go;
};

static bool is_slow_to_open(const Binary *debug_file)
{
    return debug_file && g_str_has_prefix(debug_file->path, DEBUG_ROOT "/") &&
           debug_file->size > MAX_HASTY_DEBUG_BYTES;
}

Symbolizer *symbolizer_new(const Binary *binary, SymbolizerManner manner, const gint *cancelled)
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
    symbolizer->go = go_table_open(binary);
    if (symbolizer->go)
        symbol_table_add_go(symbolizer->symbols, symbolizer->go);
    bool has_dwarf = described && binary_has_debug_info(described);
    symbolizer->has_unknown_go = !symbolizer->go && !has_dwarf && binary_is_go(binary);
    if (!has_dwarf || manner == SYMBOLIZER_SYMBOLS_ONLY ||
        (manner == SYMBOLIZER_HASTY && is_slow_to_open(symbolizer->debug_file)))
        return symbolizer;
    symbolizer->shared_file =
        debug_file_find_shared(described, cancelled, &symbolizer->shared_name);
    symbolizer->debug_files = (DebugFiles){binary, described, symbolizer->shared_file};
    symbolizer->spares_memory = manner != SYMBOLIZER_FAST;
    return symbolizer;
}

/* It is opened on first use, since a Go program seldom needs it. Returns NULL if there is none. */
static DebugInfo *debug_info_of(Symbolizer *symbolizer)
{
    if (!symbolizer->debug_info && symbolizer->debug_files.described)
        symbolizer->debug_info =
            debug_info_open(symbolizer->debug_files, symbolizer->spares_memory);
    return symbolizer->debug_info;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    g_clear_pointer(&symbolizer->debug_info, debug_info_close);
    g_clear_pointer(&symbolizer->symbols, symbol_table_free);
    g_clear_pointer(&symbolizer->go, go_table_close);
    g_clear_pointer(&symbolizer->debug_file, binary_close);
    g_clear_pointer(&symbolizer->shared_file, binary_close);
    g_free(symbolizer->shared_name);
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

static void set_joint_name(Symbolizer *symbolizer, NamedPlace *place, const char *const *names)
{
    const char *joint = g_hash_table_lookup(symbolizer->readable_names, names);
    if (!joint) {
        g_autofree char *text = folded_joint_name(names);
        joint = g_string_chunk_insert(symbolizer->text, text);
        g_hash_table_insert(symbolizer->readable_names, (void *)names, (void *)joint);
    }
    if (strcmp(joint, place->function) != 0)
        *place = (NamedPlace){joint, .source = place->source};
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
    return symbol && symbol->address == source->own_code && !symbol->folded ? symbol->name
                                                                            : source->name;
}

/* Parts of the files are mapped: reading one that has been written over gives wrong names or SIGBUS. */
static bool has_changed(Symbolizer *symbolizer)
{
    gint64 now_us = g_get_monotonic_time();
    if (now_us - symbolizer->check_time_us < CHECK_PERIOD_US)
        return symbolizer->has_changed;
    symbolizer->check_time_us = now_us;
    return symbolizer->has_changed |=
           binary_has_changed(symbolizer->binary) ||
           (symbolizer->debug_file && binary_has_changed(symbolizer->debug_file)) ||
           (symbolizer->shared_file && binary_has_changed(symbolizer->shared_file));
}

size_t symbolizer_lookup(Symbolizer *symbolizer, uint64_t address, uint64_t function_start,
                         NamedPlace places[MAX_INLINE_DEPTH])
{
    places[0] = (NamedPlace){0};
    if (has_changed(symbolizer))
        return 1;
    SourcePlace sources[MAX_INLINE_DEPTH];
    size_t count = symbolizer->go ? go_table_lookup(symbolizer->go, address, sources) : 0;
    for (size_t i = 0; i < count; i++)
        places[i] = (NamedPlace){sources[i].name, .source = sources[i]};
    if (count)
        return count;

    const CodeSymbol *symbol = symbol_table_find(symbolizer->symbols, address);
    if (symbol && symbol->is_label && symbol->address < function_start)
        symbol = NULL;
    if (symbol && symbol->is_stub) {
        name_stub(symbolizer, symbol, &places[0]);
        return 1;
    }
    count =
        debug_info_of(symbolizer) ? debug_info_lookup(symbolizer->debug_info, address, sources) : 0;
    if (!count)
        sources[count++] = (SourcePlace){0};
    for (size_t i = 0; i < count; i++) {
        places[i] = (NamedPlace){.source = sources[i]};
        const char *name = i == 0 && symbol ? symbol->name : best_name(symbolizer, &sources[i]);
        if (name)
            set_name(symbolizer, &places[i], name);
    }
    if (symbol && symbol->folded)
        set_joint_name(symbolizer, &places[0], symbol->folded);
    return count;
}

const char *symbolizer_name_of(Symbolizer *symbolizer, const CodeSymbol *symbol)
{
    NamedPlace place = {0};
    if (symbol->is_stub)
        name_stub(symbolizer, symbol, &place);
    else
        set_name(symbolizer, &place, symbol->name);
    if (symbol->folded)
        set_joint_name(symbolizer, &place, symbol->folded);
    return place.function;
}

GPtrArray *symbolizer_list_inlined(Symbolizer *symbolizer, uint64_t most_bytes)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const Binary *described = symbolizer->debug_files.described;
    const GElf_Shdr *entries = described ? binary_section(described, ".debug_info") : NULL;
    if (entries && entries->sh_size <= most_bytes && !has_changed(symbolizer))
        debug_info_list_inlined(debug_info_of(symbolizer), names);
    GPtrArray *readable = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, names);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        g_ptr_array_add(readable, demangle(name));
    return readable;
}

const char *symbolizer_callee(Symbolizer *symbolizer, uint64_t return_address)
{
    if (has_changed(symbolizer) || !debug_info_of(symbolizer))
        return NULL;
    /* The calls in folded code are described for only one of its functions. */
    const CodeSymbol *caller = symbol_table_find(symbolizer->symbols, return_address - 1);
    return caller && caller->folded ? NULL
                                    : debug_info_callee(symbolizer->debug_info, return_address);
}

size_t symbolizer_unfold(Symbolizer *symbolizer, uint64_t address, const char *callee,
                         NamedPlace places[MAX_INLINE_DEPTH], size_t count)
{
    const CodeSymbol *symbol = symbolizer_symbol_at(symbolizer, address);
    const char *name = symbol && symbol->folded ? folded_name_for(symbol->folded, callee) : NULL;
    if (!name)
        return count;
    /* So are its lines and inlined calls. */
    const char *described = places[0].source.name;
    bool is_described = described && folded_name_for(symbol->folded, described) == name;
    places[0] = (NamedPlace){.source = is_described ? places[0].source : (SourcePlace){0}};
    set_name(symbolizer, &places[0], name);
    return is_described ? count : 1;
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

static SymbolProblem missing_file(Symbolizer *symbolizer, const char *name, const char *remedy)
{
    g_autofree char *text = g_strdup_printf("keeps part of its debug information in %s, which is "
                                            "missing or from another build, so inlined "
                                            "calls are counted in their callers; %s",
                                            name, remedy);
    return (SymbolProblem){"lack part of their debug information",
                           g_string_chunk_insert_const(symbolizer->text, text)};
}

SymbolProblem symbolizer_problem(Symbolizer *symbolizer)
{
    if (symbolizer->has_changed)
        return (SymbolProblem){"were written over",
                               "was written over during the run, so some of its code has no names; "
                               "replace such files by renaming"};
    if (symbol_table_is_damaged(symbolizer->symbols))
        return (SymbolProblem){
            "have damaged ELF sections",
            "has damaged ELF sections or symbols, so some of its code has no names; rebuild it"};
    if (symbolizer->has_unknown_go || (symbolizer->go && go_table_lacks_inlining(symbolizer->go)))
        return (SymbolProblem){
            "have Go tables that kymo cannot read",
            "has Go tables that kymo cannot read, so names, lines or inlined calls may "
            "be missing; build it for 64 bits, with Go 1.16 to 1.26"};
    const DebugInfo *info = symbolizer->debug_info;
    if (info && debug_info_is_damaged(info))
        return (SymbolProblem){
            "have damaged DWARF",
            "has DWARF debug information that is damaged or unsupported, so lines and inlined "
            "calls may be missing; rebuild it, unless kymo ran short of memory in reading it"};
    if (info && debug_info_lacks_shared_file(info))
        return missing_file(symbolizer,
                            symbolizer->shared_name ? symbolizer->shared_name : "a shared file",
                            "put that file in place, or set DEBUGINFOD_URLS");
    if (info && debug_info_missing_split_file(info))
        return missing_file(
            symbolizer, debug_info_missing_split_file(info),
            "put the .dwo files, or a .dwp package of the binary's name, beside the binary");
    return (SymbolProblem){0};
}
