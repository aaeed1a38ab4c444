/* Gathers the addresses first, and then names them all in one pass over a list of symbols. The
 * kernel takes a tenth of a second to print its own list, so that is read only for what perf's copy
 * leaves without a name. */
#include "import/kernel_names.h"

#include "base/search.h"
#include "format/notes.h"
#include "languages/languages.h"
#include "util/id_map.h"

#include <stdio.h>
#include <sys/utsname.h>

/* An address further than this from the symbol before it is in code that has none. */
enum { MAX_FUNCTION_BYTES = 1 << 18, MAX_LINE_BYTES = 1024 };

typedef struct KernelSymbol {
    uint64_t address;
    const char *name;
    char type;
} KernelSymbol;

typedef struct KernelFrame {
    uint64_t address;
    uint32_t id;
    KernelSymbol nearest; /* at or below it, and above the frame before; with no name, none */
    const char *name;
} KernelFrame;

typedef struct SymbolList {
    FILE *file;     /* or NULL */
    uint64_t shift; /* an address in the file, less that in the profile */
} SymbolList;

struct KernelNames {
    Import *import;
    const char *release;
    const char *anchor; /* the symbol whose address is known */
    uint64_t anchor_address;
    const char *build_id;

    bool has_sought;
    SymbolList cached;
    SymbolList running;
    GStringChunk *text;

    uint32_t image;
    IdMap frame_ids;
    GArray *frames;
};

void kernel_names_locate(KernelNames *names, const char *symbol, uint64_t address,
                         const char *build_id)
{
    if (names->has_sought)
        return;
    names->anchor = g_string_chunk_insert(names->text, symbol);
    names->anchor_address = address;
    names->build_id = build_id ? g_string_chunk_insert(names->text, build_id) : NULL;
}

/* A line is "ADDRESS TYPE NAME", and for a module, a tab and its name. */
static bool read_symbol(FILE *file, char line[MAX_LINE_BYTES], KernelSymbol *symbol,
                        bool *is_module)
{
    while (fgets_unlocked(line, MAX_LINE_BYTES, file)) {
        char *rest;
        symbol->address = g_ascii_strtoull(line, &rest, 16);
        if (strlen(rest) < 4)
            continue;
        symbol->type = rest[1];
        symbol->name = rest + 3;
        rest += 3 + strcspn(rest + 3, "\t\n");
        *is_module = *rest == '\t';
        *rest = '\0';
        return true;
    }
    return false;
}

/* Of the names at one address, the best comes last: global, with few underscores, and long. */
static int compare_symbols(const KernelSymbol *left, const KernelSymbol *right)
{
    int order = compare_u64(left->address, right->address);
    order = order ? order : compare_u64(left->type == 'T', right->type == 'T');
    order = order ? order : compare_u64(strspn(right->name, "_"), strspn(left->name, "_"));
    return order ? order : compare_u64(strlen(left->name), strlen(right->name));
}

/* Gives no file unless it shows the anchor's address, which is hidden from most users. */
static SymbolList open_list(const KernelNames *names, const char *path, bool may_be_shifted)
{
    FILE *file = path && names->anchor_address ? fopen(path, "re") : NULL;
    char line[MAX_LINE_BYTES];
    KernelSymbol symbol;
    for (bool is_module; file && read_symbol(file, line, &symbol, &is_module);) {
        if (!g_str_equal(symbol.name, names->anchor))
            continue;
        uint64_t shift = symbol.address - names->anchor_address;
        if (!symbol.address || (shift && !may_be_shifted))
            break;
        rewind(file);
        return (SymbolList){file, shift};
    }
    if (file)
        fclose(file);
    return (SymbolList){0};
}

static bool has_symbols(const KernelNames *names)
{
    return names->cached.file || names->running.file;
}

static void seek_symbols(KernelNames *names)
{
    names->has_sought = true;
    struct utsname system;
    bool is_running = uname(&system) == 0 && g_strcmp0(names->release, system.release) == 0;
    g_autofree char *cached = import_find_cached(names->build_id, "kallsyms");
    names->cached = open_list(names, cached, true);
    names->running = open_list(names, is_running ? "/proc/kallsyms" : NULL, false);
    if (has_symbols(names))
        names->image = resolver_add_image(names->import->resolver, NAME_KERNEL, names->build_id);
    else
        note_warning(
            names->import->writer,
            "the kernel's symbols could not be had, so all of its functions are " NAME_KERNEL
            "; import as root on the machine that was profiled, or copy its ~/.debug");
}

static uint32_t push(void *state, void *process, uint32_t stack, const RawFrame *frame,
                     const RawFrame *caller)
{
    (void)process;
    KernelNames *names = state;
    Import *import = names->import;
    if (!names->has_sought)
        seek_symbols(names);
    if (!has_symbols(names))
        return caller ? stack : resolver_label(import->resolver, stack, NAME_KERNEL);
    uint32_t *id = id_map_slot(&names->frame_ids, frame->address, 0);
    if (!*id) {
        *id = stack_writer_add_frame(import->stacks, FRAME_NATIVE, names->image,
                                     frame->address - names->anchor_address);
        g_array_append_vals(names->frames, &(KernelFrame){frame->address, *id}, 1);
    }
    return stack_writer_push(import->stacks, stack, *id);
}

static const FrameProvider provider = {.language = LANGUAGE_KERNEL, .push = push};

KernelNames *kernel_names_new(Import *import, const char *release)
{
    KernelNames *names = g_new(KernelNames, 1);
    *names = (KernelNames){import, release, .text = g_string_chunk_new(1 << 16),
                           .frames = g_array_new(false, false, sizeof(KernelFrame))};
    provider_set_add(resolver_providers(import->resolver), &provider, names);
    return names;
}

/* Offers a symbol to the first frame at or above it. */
static void offer(KernelNames *names, KernelSymbol symbol)
{
    KernelFrame *frames = (void *)names->frames->data;
    size_t below = count_at_most(frames, names->frames->len, sizeof *frames, symbol.address - 1);
    if (below == names->frames->len || frames[below].address - symbol.address >= MAX_FUNCTION_BYTES)
        return;
    KernelSymbol *nearest = &frames[below].nearest;
    if (nearest->name && compare_symbols(&symbol, nearest) < 0)
        return;
    symbol.name = g_string_chunk_insert(names->text, symbol.name);
    *nearest = symbol;
}

/* Returns whether every frame has a name now. */
static bool name_from(KernelNames *names, SymbolList list, bool takes_modules)
{
    char line[MAX_LINE_BYTES];
    KernelSymbol symbol;
    for (bool is_module; list.file && read_symbol(list.file, line, &symbol, &is_module);) {
        symbol.address -= list.shift;
        if (strchr("tTwW", symbol.type) && (takes_modules || !is_module))
            offer(names, symbol);
    }
    bool is_complete = true;
    KernelSymbol last = {0};
    for (guint i = 0; i < names->frames->len; i++) {
        KernelFrame *frame = &g_array_index(names->frames, KernelFrame, i);
        last = frame->nearest.name ? frame->nearest : last;
        frame->name = frame->address - last.address < MAX_FUNCTION_BYTES ? last.name : NULL;
        is_complete &= frame->name != NULL;
    }
    return is_complete;
}

void kernel_names_finish(KernelNames *names)
{
    provider_set_remove(resolver_providers(names->import->resolver), &provider);
    g_array_sort(names->frames, compare_leading_key);
    /* Modules lie somewhere else after each boot, and so may not be where perf's copy has them. */
    if (!name_from(names, names->cached, !names->cached.shift && !names->running.file))
        name_from(names, names->running, true);
    for (guint i = 0; i < names->frames->len; i++) {
        const KernelFrame *frame = &g_array_index(names->frames, KernelFrame, i);
        Symbol symbol = {.function = frame->name ? frame->name : NAME_KERNEL};
        stack_writer_name_frame(names->import->stacks, frame->id, &symbol, 1);
    }
    g_clear_pointer(&names->cached.file, fclose);
    g_clear_pointer(&names->running.file, fclose);
    g_string_chunk_free(names->text);
    id_map_clear(&names->frame_ids);
    g_array_unref(names->frames);
    g_free(names);
}
