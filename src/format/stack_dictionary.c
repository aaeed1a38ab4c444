/* Loads the dictionary tables into arrays, trusting none of their ids. */
#include "format/stack_dictionary.h"

#include "format/row_reader.h"

/* Each returns false if the row makes no sense. `id` has been checked against the limit. */
typedef bool RowLoader(StackDictionary *dictionary, guint id, const uint64_t *row);

static GArray *new_array(size_t entry_size)
{
    return g_array_set_size(g_array_new(false, true, (guint)entry_size), 1);
}

static GArray *holding(GArray *array, guint id)
{
    return id < array->len ? array : g_array_set_size(array, id + 1);
}

static bool load_image(StackDictionary *dictionary, guint id, const uint64_t *row)
{
    g_array_index(holding(dictionary->images, id), ImageEntry, id) =
        (ImageEntry){(uint32_t)row[IMAGE_PATH], (uint32_t)row[IMAGE_BUILD_ID], row[IMAGE_SIZE],
                     row[IMAGE_MODIFIED]};
    return true;
}

static bool load_frame(StackDictionary *dictionary, guint id, const uint64_t *row)
{
    g_array_index(holding(dictionary->frames, id), FrameEntry, id) =
        (FrameEntry){row[FRAME_OFFSET], (uint32_t)row[FRAME_IMAGE], (FrameKind)row[FRAME_KIND]};
    return true;
}

static bool put_stack(StackDictionary *dictionary, guint id, const uint64_t *row)
{
    g_array_index(holding(dictionary->stacks, id), StackEntry, id) =
        (StackEntry){(uint32_t)row[STACK_PARENT], (uint32_t)row[STACK_FRAME]};
    return true;
}

static bool load_stack(StackDictionary *dictionary, guint id, const uint64_t *row)
{
    return row[STACK_PARENT] < id && put_stack(dictionary, id, row);
}

/* A row of depth 0 begins a frame's chain, and replaces any name that the frame had. */
static bool load_symbol(StackDictionary *dictionary, guint id, const uint64_t *row)
{
    GArray *symbols = dictionary->symbols;
    FrameEntry *frame = &g_array_index(holding(dictionary->frames, id), FrameEntry, id);
    if (row[SYMBOL_DEPTH] == 0) {
        frame->first_symbol = symbols->len;
        frame->symbol_count = 0;
    }
    if (row[SYMBOL_DEPTH] != frame->symbol_count ||
        frame->first_symbol + frame->symbol_count != symbols->len)
        return false;
    SymbolEntry symbol = {
        .function = (uint32_t)row[SYMBOL_FUNCTION],
        .mangled = (uint32_t)row[SYMBOL_MANGLED],
        .declared_in = (uint32_t)row[SYMBOL_DECLARED_IN],
        .file = (uint32_t)row[SYMBOL_FILE],
        .line = (uint32_t)row[SYMBOL_LINE],
        .unit = (uint32_t)row[SYMBOL_UNIT],
    };
    g_array_append_val(symbols, symbol);
    frame->symbol_count++;
    return true;
}

static RowLoader *loader_of(const Table *table)
{
    return table == &stacks_table    ? load_stack
           : table == &frames_table  ? load_frame
           : table == &symbols_table ? load_symbol
           : table == &images_table  ? load_image
                                     : NULL;
}

/* The table's first column is an id that it defines itself, or for symbols, that of a frame. */
void recording_take_stacks(Recording *recording, const Table *table, RowReader *reader)
{
    const Table *entries = table == &symbols_table ? &frames_table : table;
    const StoredTable *stored = recording_table(recording, entries->name);
    RowLoader *loader = loader_of(table);
    uint64_t id_limit = MIN((stored ? stored->row_count : 0) + MAX_MISSING_IDS, INT32_MAX);
    bool is_sound = true;
    uint64_t row[MAX_COLUMNS] = {0};
    for (const RowBuffer *rows; (rows = row_reader_next(reader));) {
        for (size_t i = 0; i < rows->count; i++) {
            row_buffer_get(rows, i, row);
            is_sound &=
                row[0] && row[0] < id_limit && loader(recording->stacks, (guint)row[0], row);
        }
    }
    if (!is_sound)
        recording_warn(recording, "the file is damaged: skipped rows of %s that make no sense",
                       table->name);
}

static void load(Recording *recording, const Table *table)
{
    g_autoptr(RowReader) reader = row_reader_open(recording, table, ALL_COLUMNS);
    recording_take_stacks(recording, table, reader);
}

StackDictionary *stack_dictionary_new(void)
{
    StackDictionary *dictionary = g_new(StackDictionary, 1);
    *dictionary = (StackDictionary){
        .images = new_array(sizeof(ImageEntry)),
        .frames = new_array(sizeof(FrameEntry)),
        .symbols = new_array(sizeof(SymbolEntry)),
        .stacks = new_array(sizeof(StackEntry)),
        .own_frames = g_array_new(false, true, 1),
        .own_stacks = g_array_new(false, true, 1),
    };
    return dictionary;
}

bool stack_dictionary_take(StackDictionary *dictionary, const Table *table, const RowBuffer *rows)
{
    /* A run gives the ids of forgotten stacks again, in any order. */
    RowLoader *loader = table == &stacks_table ? put_stack : loader_of(table);
    for (size_t i = 0; loader && i < rows->count; i++) {
        uint64_t row[MAX_COLUMNS];
        row_buffer_get(rows, i, row);
        loader(dictionary, (guint)rows->columns[0][i], row);
    }
    return loader;
}

const StackDictionary *recording_frames(Recording *recording)
{
    if (recording->stacks)
        return recording->stacks;
    recording->stacks = stack_dictionary_new();
    load(recording, &images_table);
    load(recording, &frames_table);
    load(recording, &symbols_table);
    return recording->stacks;
}

const StackDictionary *recording_stacks(Recording *recording)
{
    if (!recording_frames(recording)->has_stacks) {
        load(recording, &stacks_table);
        recording->stacks->has_stacks = true;
    }
    return recording->stacks;
}

CodeExtent frame_unnamed_extent(Recording *recording, const FrameEntry *frame)
{
    const StackDictionary *dictionary = recording_frames(recording);
    uint32_t name = dictionary_symbols(dictionary, frame)->function;
    const char *mark = g_strrstr(recording_string(recording, name), "+0x");
    CodeExtent extent = {mark ? g_ascii_strtoull(mark + 1, NULL, 16) : 0, frame->offset};
    for (guint id = 1; mark && id < dictionary->frames->len; id++) {
        const FrameEntry *other = dictionary_frame(dictionary, id);
        if (other->image == frame->image && dictionary_symbols(dictionary, other)->function == name)
            extent.last = MAX(extent.last, other->offset);
    }
    return extent;
}

void stack_dictionary_free(StackDictionary *dictionary)
{
    g_array_unref(dictionary->images);
    g_array_unref(dictionary->frames);
    g_array_unref(dictionary->symbols);
    g_array_unref(dictionary->stacks);
    g_array_unref(dictionary->own_frames);
    g_array_unref(dictionary->own_stacks);
    g_free(dictionary);
}
