/* Reads kallsyms on a thread of its own, since the kernel takes a tenth of a second to print it. */
#include "import/kernel_names.h"

#include "base/search.h"
#include "format/id_map.h"
#include "format/notes.h"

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
} KernelFrame;

struct KernelNames {
    Import *import;
    const char *release;
    const char *anchor; /* the symbol whose address is known */
    uint64_t anchor_address;
    const char *build_id;

    bool has_sought;
    FILE *file;
    uint64_t shift; /* an address in the file, less that in the profile */
    GThread *reader;
    GArray *symbols;
    GStringChunk *text;

    uint32_t image;
    IdMap frame_ids;
    GArray *frames;
};

KernelNames *kernel_names_new(Import *import, const char *release)
{
    KernelNames *names = g_new(KernelNames, 1);
    *names =
        (KernelNames){import, release, .symbols = g_array_new(false, false, sizeof(KernelSymbol)),
                      .text = g_string_chunk_new(1 << 16),
                      .frames = g_array_new(false, false, sizeof(KernelFrame))};
    return names;
}

void kernel_names_locate(KernelNames *names, const char *symbol, uint64_t address,
                         const char *build_id)
{
    if (names->has_sought)
        return;
    names->anchor = symbol;
    names->anchor_address = address;
    names->build_id = build_id;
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
static int compare_symbols(const void *left_pointer, const void *right_pointer)
{
    const KernelSymbol *left = left_pointer;
    const KernelSymbol *right = right_pointer;
    int order = compare_u64(left->address, right->address);
    order = order ? order : compare_u64(left->type == 'T', right->type == 'T');
    order = order ? order : compare_u64(strspn(right->name, "_"), strspn(left->name, "_"));
    return order ? order : compare_u64(strlen(left->name), strlen(right->name));
}

static void *read_symbols(void *pointer)
{
    KernelNames *names = pointer;
    char line[MAX_LINE_BYTES];
    KernelSymbol symbol;
    for (bool is_module; read_symbol(names->file, line, &symbol, &is_module);) {
        /* Modules lie somewhere else after each boot. */
        if (!strchr("tTwW", symbol.type) || (is_module && names->shift))
            continue;
        symbol.name = g_string_chunk_insert(names->text, symbol.name);
        g_array_append_val(names->symbols, symbol);
    }
    g_array_sort(names->symbols, compare_symbols);
    return NULL;
}

/* Leaves the file open only if it shows the anchor's address, which is hidden from most users. */
static bool open_symbols(KernelNames *names, const char *path, bool may_be_shifted)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    char line[MAX_LINE_BYTES];
    KernelSymbol symbol;
    for (bool is_module; file && read_symbol(file, line, &symbol, &is_module);) {
        if (!g_str_equal(symbol.name, names->anchor))
            continue;
        names->shift = symbol.address - names->anchor_address;
        if (!symbol.address || (names->shift && !may_be_shifted))
            break;
        rewind(file);
        names->file = file;
        return true;
    }
    if (file)
        fclose(file);
    return false;
}

static void seek_symbols(KernelNames *names)
{
    names->has_sought = true;
    struct utsname system;
    bool is_running = uname(&system) == 0 && g_strcmp0(names->release, system.release) == 0;
    g_autofree char *cached = import_find_cached(names->build_id, "kallsyms");
    if (names->anchor_address &&
        (open_symbols(names, is_running ? "/proc/kallsyms" : NULL, false) ||
         open_symbols(names, cached, true))) {
        names->image = resolver_add_image(names->import->resolver, NAME_KERNEL, names->build_id);
        names->reader = g_thread_try_new("kallsyms", read_symbols, names, NULL);
        return;
    }
    note_warning(names->import->writer,
                 "the kernel's symbols could not be had, so all of its functions are " NAME_KERNEL
                 "; import as root on the machine that was profiled, or copy its ~/.debug");
}

uint32_t kernel_names_push(KernelNames *names, uint32_t stack, const uint64_t *addresses,
                           size_t count)
{
    Import *import = names->import;
    if (count && !names->has_sought)
        seek_symbols(names);
    if (count && !names->file)
        return resolver_label(import->resolver, stack, NAME_KERNEL);
    while (count-- > 0) {
        uint32_t *id = id_map_slot(&names->frame_ids, addresses[count], 0);
        if (!*id) {
            *id = stack_writer_add_frame(import->stacks, FRAME_NATIVE, names->image,
                                         addresses[count] - names->anchor_address);
            g_array_append_vals(names->frames, &(KernelFrame){addresses[count], *id}, 1);
        }
        stack = stack_writer_push(import->stacks, stack, *id);
    }
    return stack;
}

static const char *name_at(const KernelNames *names, uint64_t address)
{
    const KernelSymbol *symbols = (const void *)names->symbols->data;
    size_t count = count_at_most(symbols, names->symbols->len, sizeof *symbols, address);
    return count && address - symbols[count - 1].address < MAX_FUNCTION_BYTES
               ? symbols[count - 1].name
               : NAME_KERNEL;
}

void kernel_names_finish(KernelNames *names)
{
    if (names->reader)
        g_thread_join(names->reader);
    else if (names->file)
        read_symbols(names);
    for (guint i = 0; i < names->frames->len; i++) {
        const KernelFrame *frame = &g_array_index(names->frames, KernelFrame, i);
        Symbol symbol = {.function = name_at(names, frame->address + names->shift)};
        stack_writer_name_frame(names->import->stacks, frame->id, &symbol, 1);
    }
    if (names->file)
        fclose(names->file);
    g_array_unref(names->symbols);
    g_string_chunk_free(names->text);
    id_map_clear(&names->frame_ids);
    g_array_unref(names->frames);
    g_free(names);
}
