/* Loads an image's CFI and symbols when a stack first needs them. */
#include "stacks/image.h"

#include "base/search.h"
#include "stacks/function_starts.h"
#include "symbols/files/debug_file.h"
#include "unwind/bare_frame.h"

#include <stdlib.h>

/* The recorder reads about this much in 20 ms, while its rings fill. */
enum { MAX_PROMPT_SYMBOL_BYTES = 4 << 20 };

static void clear_section(CfiSection *section)
{
    g_clear_pointer(&section->contents, g_bytes_unref);
    g_clear_pointer(&section->header, g_bytes_unref);
    g_free((void *)section->table.index);
}

void image_free(Image *image)
{
    clear_section(&image->eh_frame);
    clear_section(&image->debug_frame);
    g_clear_pointer(&image->symbols, symbol_table_free);
    g_clear_pointer(&image->function_starts, g_array_unref);
    g_clear_pointer(&image->debug_file, binary_close);
    g_clear_pointer(&image->binary, binary_close);
    g_free(image->path);
    g_free(image);
}

static bool is_readable(const Image *image)
{
    return image->binary && (image->binary->is_native || image->binary->is_i386) &&
           !binary_has_changed(image->binary);
}

static const Binary *debug_file_of(Image *image)
{
    if (!image->has_sought_debug_file)
        image->debug_file = debug_file_find(image->binary);
    image->has_sought_debug_file = true;
    return image->debug_file;
}

static bool load_by_name(CfiSection *section, const Binary *binary, const char *name)
{
    CfiTable *table = &section->table;
    section->contents = binary ? binary_read_section(binary, name, &table->address) : NULL;
    if (!section->contents)
        return false;
    table->bytes = g_bytes_get_data(section->contents, &table->size);
    table->is_i386 = binary->is_i386;
    size_t count = cfi_table_list(table, NULL, 0);
    CfiIndexEntry *index = g_new(CfiIndexEntry, count + 1);
    cfi_table_list(table, index, count);
    qsort(index, count, sizeof *index, compare_leading_key);
    table->index = index;
    table->function_count = count;
    return true;
}

static bool load_by_header(CfiSection *section, const Binary *binary)
{
    Segment segment = binary->eh_frame_header;
    section->header = binary_read_bytes(binary, segment.address, segment.size);
    CfiTable *table = &section->table;
    table->is_i386 = binary->is_i386;
    if (!cfi_table_use_header(table, g_bytes_get_data(section->header, NULL),
                              g_bytes_get_size(section->header), segment.address))
        return false;
    section->contents = binary_read_section(binary, ".eh_frame", &(uint64_t){0});
    if (!section->contents)
        section->contents = binary_read_bytes(binary, table->address, UINT64_MAX);
    table->bytes = g_bytes_get_data(section->contents, &table->size);
    return true;
}

static const CfiTable *eh_frame_of(Image *image)
{
    CfiSection *section = &image->eh_frame;
    if (!section->is_loaded && is_readable(image) && !load_by_header(section, image->binary))
        load_by_name(section, image->binary, ".eh_frame");
    section->is_loaded = true;
    return &section->table;
}

static const CfiTable *debug_frame_of(Image *image)
{
    CfiSection *section = &image->debug_frame;
    section->table.is_debug_frame = true;
    if (!section->is_loaded && is_readable(image) &&
        !load_by_name(section, image->binary, ".debug_frame"))
        load_by_name(section, debug_file_of(image), ".debug_frame");
    section->is_loaded = true;
    return &section->table;
}

bool image_find_cfi(Image *image, uint64_t address, CfiFunction *function)
{
    return cfi_table_find(eh_frame_of(image), address, function) ||
           cfi_table_find(debug_frame_of(image), address, function);
}

GArray *image_list_cfi(Image *image)
{
    const CfiTable *table = eh_frame_of(image);
    size_t count = table->bytes ? cfi_table_list(table, NULL, 0) : 0;
    GArray *entries =
        g_array_set_size(g_array_new(false, false, sizeof(CfiIndexEntry)), (guint)count);
    if (count)
        cfi_table_list(table, (void *)entries->data, count);
    return entries;
}

const CodeSymbol *image_find_symbol(Image *image, uint64_t address)
{
    if (!image->symbols && is_readable(image))
        image->symbols = symbol_table_load(image->binary, debug_file_of(image));
    return image->symbols ? symbol_table_find(image->symbols, address) : NULL;
}

uint64_t image_function_start(Image *image, uint64_t address)
{
    CfiFunction function;
    if (image_find_cfi(image, address, &function))
        return function.start;
    if (!image->function_starts) {
        bool is_bare = is_readable(image) && image->binary->is_native &&
                       !image_has_cfi_throughout(image) && !binary_is_go(image->binary) &&
                       !binary_section(image->binary, ".symtab");
        image->function_starts = is_bare ? function_starts_find(image->binary)
                                         : g_array_new(false, false, sizeof address);
    }
    const GArray *starts = image->function_starts;
    size_t count = count_at_most(starts->data, starts->len, sizeof address, address);
    return count && !image_find_symbol(image, address) ? g_array_index(starts, uint64_t, count - 1)
                                                       : 0;
}

static bool describes_calls(Image *image)
{
    if (!is_readable(image) || image->is_vdso || g_str_has_prefix(image->path, "/usr/") ||
        binary_is_go(image->binary))
        return false;
    const Binary *described =
        binary_has_debug_info(image->binary) ? image->binary : debug_file_of(image);
    const GElf_Shdr *symbols = described ? binary_section(described, ".symtab") : NULL;
    return symbols && symbols->sh_size <= MAX_PROMPT_SYMBOL_BYTES;
}

bool image_is_folded_at(Image *image, uint64_t address)
{
    if (!image->has_sought_calls)
        image->describes_calls = describes_calls(image);
    image->has_sought_calls = true;
    const CodeSymbol *symbol = image->describes_calls ? image_find_symbol(image, address) : NULL;
    return symbol && symbol->folded;
}

bool image_has_cfi_throughout(Image *image)
{
    uint64_t code_bytes = 0;
    for (guint i = 0; image->binary && i < image->binary->segments->len; i++) {
        const Segment *segment = &g_array_index(image->binary->segments, Segment, i);
        code_bytes += segment->is_executable ? segment->size : 0;
    }
    size_t count = eh_frame_of(image)->function_count + debug_frame_of(image)->function_count;
    return cfi_is_throughout(code_bytes, count);
}
