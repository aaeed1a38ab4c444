/* Keeps the listings of each image. */
#include "views/code/code_finder.h"

#include "query/frames/function_set.h"
#include "symbols/files/debug_server.h"
#include "tables/archive.h"

typedef struct ImageCode {
    GPtrArray *listings;
    bool was_sought;
    Disassembler *disassembler;
} ImageCode;

struct CodeFinder {
    const SearchPaths *paths;
    GHashTable *images; /* of ImageCode, by what tells builds apart */
    GHashTable *loaded_archives;
};

static void free_image_code(void *pointer)
{
    ImageCode *code = pointer;
    g_ptr_array_unref(code->listings);
    g_clear_pointer(&code->disassembler, disassembler_close);
    g_free(code);
}

CodeFinder *code_finder_new(const SearchPaths *paths)
{
    CodeFinder *finder = g_new(CodeFinder, 1);
    *finder =
        (CodeFinder){paths, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_image_code),
                     g_hash_table_new(NULL, NULL)};
    return finder;
}

void code_finder_free(CodeFinder *finder)
{
    g_hash_table_unref(finder->images);
    g_hash_table_unref(finder->loaded_archives);
    g_free(finder);
}

static ImageCode *code_of(CodeFinder *finder, Recording *recording, uint64_t image)
{
    g_autofree char *build = image_build_key(recording, image);
    ImageCode *code = g_hash_table_lookup(finder->images, build);
    if (!code) {
        code = g_new0(ImageCode, 1);
        code->listings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
        g_hash_table_insert(finder->images, g_steal_pointer(&build), code);
    }
    return code;
}

static void load_archive(CodeFinder *finder, Recording *recording)
{
    GArray *listing = NULL;
    uint64_t last[MAX_COLUMNS] = {0};
    g_autoptr(Scan) scan = scan_open(recording, &code_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS] = {0}; scan_next_row(scan, row);
         memcpy(last, row, sizeof last)) {
        if (!listing || row[CODE_ROW_IMAGE] != last[CODE_ROW_IMAGE] ||
            row[CODE_ROW_ADDRESS] != last[CODE_ROW_ADDRESS] + last[CODE_ROW_SIZE] ||
            row[CODE_ROW_START] != last[CODE_ROW_START]) {
            listing = g_array_new(false, false, sizeof(Instruction));
            g_ptr_array_add(code_of(finder, recording, row[CODE_ROW_IMAGE])->listings, listing);
        }
        Instruction instruction = {
            row[CODE_ROW_ADDRESS],
            (uint32_t)row[CODE_ROW_SIZE],
            recording_string(recording, row[CODE_ROW_TEXT]),
            {recording_string(recording, row[CODE_ROW_FUNCTION]),
             recording_string(recording, row[CODE_ROW_FILE]), (uint32_t)row[CODE_ROW_LINE]},
            {recording_string(recording, row[CODE_ROW_OUTER_FUNCTION]),
             recording_string(recording, row[CODE_ROW_OUTER_FILE]),
             (uint32_t)row[CODE_ROW_OUTER_LINE]},
        };
        g_array_append_val(listing, instruction);
    }
}

static Disassembler *binary_of(CodeFinder *finder, const Place *place)
{
    Recording *recording = place->recording;
    ImageCode *code = code_of(finder, recording, place->frame->image);
    const char *path = place->name.image_path;
    if (code->was_sought || !g_path_is_absolute(path))
        return code->disassembler;
    code->was_sought = true;
    const ImageEntry *image = dictionary_image(recording_stacks(recording), place->frame->image);
    g_autoptr(GPtrArray) candidates =
        search_paths_candidates(finder->paths, finder->paths->binary_folders, path);
    const char *problem = NULL;
    for (guint i = 0; i < candidates->len && !code->disassembler; i++) {
        const char *own_problem;
        code->disassembler =
            disassembler_open(candidates->pdata[i], recording_string(recording, image->build_id),
                              image->size, image->modified_ns, &own_problem);
        if (!problem || g_file_test(candidates->pdata[i], G_FILE_TEST_EXISTS))
            problem = own_problem;
    }
    if (!code->disassembler)
        recording_warn(recording,
                       "%s %s, so its code is not shown; point to the recorded build with "
                       "--binary-path FOLDER, or record with --archive",
                       path, problem);
    else if (debug_server_problem())
        recording_warn(recording, "%s", debug_server_problem());
    return code->disassembler;
}

const GArray *code_finder_listing(CodeFinder *finder, const Place *place)
{
    if (!place->has_address || !place->frame->image)
        return NULL;
    if (g_hash_table_add(finder->loaded_archives, place->recording))
        load_archive(finder, place->recording);
    uint64_t address = place->frame->offset;
    GPtrArray *listings = code_of(finder, place->recording, place->frame->image)->listings;
    for (guint i = 0; i < listings->len; i++)
        if (listing_find(listings->pdata[i], address))
            return listings->pdata[i];
    Disassembler *disassembler = binary_of(finder, place);
    if (!disassembler)
        return NULL;
    CodeExtent extent = frame_unnamed_extent(place->recording, place->frame);
    GArray *listing = disassembler_list(disassembler, address, extent.start, extent.last);
    g_ptr_array_add(listings, listing);
    return listing_find(listing, address) ? listing : NULL;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void add_unhit_of(Symbolizer *symbolizer, const FrameStyle *style, Place model,
                         FunctionSet *seen, GArray *places)
{
    const CodeSymbol *symbol;
    for (size_t i = 0; (symbol = symbolizer_symbol(symbolizer, i)); i++) {
        if (symbol->is_stub)
            continue;
        NamedPlace found[MAX_INLINE_DEPTH];
        symbolizer_lookup(symbolizer, symbol->address, 0, found);
        const char *name =
            style->shows_mangled && found->mangled ? found->mangled : found->function;
        if (!name)
            continue;
        Place place = {
            model.recording,
            model.frame,
            {name, or_empty(found->mangled), model.name.image_path, model.name.image,
             or_empty(found->source.declared_in), or_empty(found->source.unit),
             or_empty(found->source.declared_in ? found->source.declared_in : found->source.file)}};
        place.real_name = place.name;
        size_t seen_count = function_set_count(seen);
        if (function_set_add_name(seen, place.recording, &place.name, GRAIN_FUNCTION) == seen_count)
            g_array_append_val(places, place);
    }
}

void code_finder_add_unhit(CodeFinder *finder, const FrameStyle *style, GArray *places)
{
    g_autoptr(FunctionSet) seen = function_set_new();
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    guint count = places->len;
    for (guint i = 0; i < count; i++) {
        const Place *place = &g_array_index(places, Place, i);
        function_set_add_name(seen, place->recording, &place->name, GRAIN_FUNCTION);
    }
    for (guint i = 0; i < count; i++) {
        Place place = g_array_index(places, Place, i);
        Disassembler *binary = place.has_address ? binary_of(finder, &place) : NULL;
        if (binary && g_hash_table_add(done, binary))
            add_unhit_of(disassembler_symbolizer(binary), style, place, seen, places);
    }
}
