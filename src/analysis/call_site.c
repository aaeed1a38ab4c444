/* Climbs from the leaf of a stack past the frames of the standard libraries. */
#include "analysis/call_site.h"

#include "format/stack_dictionary.h"
#include "query/frames/own_code.h"

struct CallSites {
    GStringChunk *text;
    const Recording *recording;
    GHashTable *by_stack;
};

CallSites *call_sites_new(void)
{
    CallSites *sites = g_new(CallSites, 1);
    *sites = (CallSites){g_string_chunk_new(1 << 12), NULL, g_hash_table_new(NULL, NULL)};
    return sites;
}

void call_sites_free(CallSites *sites)
{
    g_string_chunk_free(sites->text);
    g_hash_table_unref(sites->by_stack);
    g_free(sites);
}

const char *call_sites_intern(CallSites *sites, const char *text)
{
    return g_string_chunk_insert_const(sites->text, text);
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

/* Returns the innermost function at a frame that is the program's own, or NULL. */
static const SymbolEntry *own_symbol(Recording *recording, const FrameEntry *frame)
{
    static const char *const images[] = {
        "libc.so",    "libstdc++.so", "libc++.so", "libkymo",           "libjvm.so",
        "libjava.so", "libnio.so",    "libnet.so", KERNEL_IMAGE_PREFIX, NULL};
    static const char *const functions[] = {"std::", "__gthread", "__gnu_cxx::", "__libcpp",
                                            "java.", "jdk.",      "sun.",        NULL};
    const StackDictionary *dictionary = recording_stacks(recording);
    const char *path =
        recording_string(recording, dictionary_image(dictionary, frame->image)->path);
    g_autofree char *image = g_path_get_basename(path);
    const SymbolEntry *symbols = dictionary_symbols(dictionary, frame);
    if (path_is_standard_python(path))
        return NULL;
    for (uint32_t i = frame->symbol_count; i-- > 0 && !starts_with_any(image, images);)
        /* Fortified wrappers such as read are inlined from the system's headers. */
        if (!starts_with_any(recording_string(recording, symbols[i].function), functions) &&
            !(i && g_str_has_prefix(recording_string(recording, symbols[i].declared_in),
                                    "/usr/include/")))
            return &symbols[i];
    return NULL;
}

static bool is_jvm_stub(const StackDictionary *dictionary, const StackEntry *entry)
{
    const StackEntry *caller = dictionary_stack(dictionary, entry->parent);
    return dictionary_frame(dictionary, entry->frame)->kind == FRAME_GENERATED &&
           dictionary_frame(dictionary, caller->frame)->kind == FRAME_JAVA;
}

static char *describe(Recording *recording, uint64_t stack)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    const FrameEntry *leaf =
        dictionary_frame(dictionary, dictionary_stack(dictionary, stack)->frame);
    const SymbolEntry *symbol = NULL;
    for (; stack && !symbol; stack = dictionary_stack(dictionary, stack)->parent) {
        const StackEntry *entry = dictionary_stack(dictionary, stack);
        const FrameEntry *frame = dictionary_frame(dictionary, entry->frame);
        /* The root is the start-up code, which tells nothing. */
        if (entry->parent && frame->kind != FRAME_SYNTHETIC && !is_jvm_stub(dictionary, entry))
            symbol = own_symbol(recording, frame);
    }
    if (!symbol && !leaf->symbol_count)
        return g_strdup(NAME_UNKNOWN);
    symbol = symbol ? symbol : dictionary_symbols(dictionary, leaf);
    const char *function = recording_string(recording, symbol->function);
    g_autofree char *file = g_path_get_basename(recording_string(recording, symbol->file));
    return symbol->line ? g_strdup_printf("%s (%s:%u)", function, file, symbol->line)
                        : g_strdup(function);
}

const char *call_sites_describe(CallSites *sites, Recording *recording, uint64_t stack)
{
    if (sites->recording != recording)
        g_hash_table_remove_all(sites->by_stack);
    sites->recording = recording;
    const char *site = g_hash_table_lookup(sites->by_stack, GSIZE_TO_POINTER(stack));
    if (!site) {
        g_autofree char *text = describe(recording, stack);
        site = call_sites_intern(sites, text);
        g_hash_table_insert(sites->by_stack, GSIZE_TO_POINTER(stack), (void *)site);
    }
    return site;
}
