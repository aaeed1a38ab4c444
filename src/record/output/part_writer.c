/* Translates a run's ids into a file's, and copies each dictionary entry at its first use. */
#include "record/output/part_writer.h"

#include "format/stack_writer.h"

typedef struct UsedFrame {
    uint32_t run_id;
    uint32_t file_id;
    uint32_t symbols_end; /* of the chain that the file has, which tells it from a later one */
} UsedFrame;

struct PartWriter {
    Writer *file;
    const Writer *run;
    const StackDictionary *dictionary;
    StackWriter *stacks;
    /* The file's id for each of the run's; 0 until it is used. */
    GArray *string_ids;
    GArray *image_ids;
    GArray *frame_ids;
    GArray *stack_ids;
    uint32_t image_count;
    GArray *used_frames;
    GArray *path; /* stacks that are waiting for their parents */
};

typedef uint32_t Translator(PartWriter *part_writer, const Batch *batch, uint64_t id);

static GArray *new_ids(void)
{
    return g_array_new(false, true, sizeof(uint32_t));
}

PartWriter *part_writer_new(Writer *file, const Writer *run, const StackDictionary *dictionary)
{
    PartWriter *part_writer = g_new(PartWriter, 1);
    *part_writer = (PartWriter){file,
                                run,
                                dictionary,
                                stack_writer_new(file),
                                new_ids(),
                                new_ids(),
                                new_ids(),
                                new_ids(),
                                .used_frames = g_array_new(false, false, sizeof(UsedFrame)),
                                .path = new_ids()};
    writer_declare_like(file, run);
    return part_writer;
}

void part_writer_free(PartWriter *part_writer)
{
    stack_writer_free(part_writer->stacks);
    g_array_unref(part_writer->string_ids);
    g_array_unref(part_writer->image_ids);
    g_array_unref(part_writer->frame_ids);
    g_array_unref(part_writer->stack_ids);
    g_array_unref(part_writer->used_frames);
    g_array_unref(part_writer->path);
    g_free(part_writer);
}

static inline uint32_t *slot_of(GArray *ids, uint64_t id)
{
    if (G_UNLIKELY(id >= ids->len))
        g_array_set_size(ids, (guint)id + 1);
    return &g_array_index(ids, uint32_t, id);
}

static const char *run_text(const PartWriter *part_writer, uint64_t id)
{
    return string_set_text(writer_strings(part_writer->run), id);
}

static uint32_t copy_string(PartWriter *part_writer, const Batch *batch, uint64_t id)
{
    if (id & BRIEF_STRING)
        return writer_string(part_writer->file, batch_text(batch, id));
    uint32_t *slot = slot_of(part_writer->string_ids, id);
    if (!*slot)
        *slot = writer_string(part_writer->file, run_text(part_writer, id));
    return *slot;
}

static uint32_t copy_image(PartWriter *part_writer, const Batch *batch, uint64_t id)
{
    uint32_t *slot = slot_of(part_writer->image_ids, id);
    if (*slot || !id)
        return *slot;
    *slot = ++part_writer->image_count;
    const ImageEntry *image = dictionary_image(part_writer->dictionary, id);
    writer_add_row(part_writer->file, &images_table, [IMAGE_ID] = *slot,
                   [IMAGE_PATH] = copy_string(part_writer, batch, image->path),
                   [IMAGE_BUILD_ID] = copy_string(part_writer, batch, image->build_id),
                   [IMAGE_SIZE] = image->size, [IMAGE_MODIFIED] = image->modified_ns);
    return *slot;
}

static uint32_t copy_frame(PartWriter *part_writer, const Batch *batch, uint64_t id)
{
    uint32_t *slot = slot_of(part_writer->frame_ids, id);
    if (*slot || !id)
        return *slot;
    const FrameEntry *frame = dictionary_frame(part_writer->dictionary, id);
    *slot = stack_writer_add_frame(part_writer->stacks, frame->kind,
                                   copy_image(part_writer, batch, frame->image), frame->offset);
    g_array_append_vals(part_writer->used_frames, &(UsedFrame){(uint32_t)id, *slot}, 1);
    return *slot;
}

static uint32_t copy_stack(PartWriter *part_writer, const Batch *batch, uint64_t id)
{
    GArray *path = part_writer->path;
    uint32_t known = (uint32_t)id;
    for (; known && !*slot_of(part_writer->stack_ids, known);
         known = dictionary_stack(part_writer->dictionary, known)->parent)
        g_array_append_val(path, known);
    uint32_t stack = *slot_of(part_writer->stack_ids, known);
    for (; path->len; path->len--) {
        uint32_t next = g_array_index(path, uint32_t, path->len - 1);
        uint32_t frame = dictionary_stack(part_writer->dictionary, next)->frame;
        stack =
            stack_writer_push(part_writer->stacks, stack, copy_frame(part_writer, batch, frame));
        *slot_of(part_writer->stack_ids, next) = stack;
    }
    return stack;
}

/* Returns NULL for a column whose values mean the same in every file. */
static Translator *translator_of(const Table *table, const Column *column)
{
    if (column->type == COLUMN_STRING)
        return copy_string;
    if (column->type == COLUMN_STACK)
        return copy_stack;
    if (column->type != COLUMN_U32 || !g_str_has_prefix(table->name, BUILT_IN_PREFIX))
        return NULL;
    if (g_str_equal(column->name, "image"))
        return copy_image;
    return g_str_equal(column->name, "frame") ? copy_frame : NULL;
}

void part_writer_take(void *context, const Batch *batch)
{
    PartWriter *part_writer = context;
    const Table *table = batch->table;
    for (size_t i = 0; i < table->column_count; i++) {
        Translator *translate = translator_of(table, &table->columns[i]);
        uint64_t *values = batch->rows->columns[i];
        uint64_t last_id = 0;
        uint64_t last_copy = 0;
        for (size_t row = 0; translate && row < batch->rows->count; row++) {
            if (values[row] != last_id) {
                last_id = values[row];
                last_copy = translate(part_writer, batch, last_id);
            }
            values[row] = last_copy;
        }
    }
    writer_put_batch(part_writer->file, batch);
}

static void copy_names(PartWriter *part_writer, const FrameEntry *frame, uint32_t file_id)
{
    const SymbolEntry *entries = dictionary_symbols(part_writer->dictionary, frame);
    g_autofree Symbol *symbols = g_new(Symbol, frame->symbol_count);
    for (uint32_t i = 0; i < frame->symbol_count; i++)
        symbols[i] = (Symbol){run_text(part_writer, entries[i].function),
                              run_text(part_writer, entries[i].mangled),
                              run_text(part_writer, entries[i].declared_in),
                              run_text(part_writer, entries[i].file),
                              run_text(part_writer, entries[i].unit),
                              entries[i].line};
    stack_writer_name_frame(part_writer->stacks, file_id, symbols, frame->symbol_count);
}

size_t part_writer_catch_up(PartWriter *part_writer)
{
    writer_declare_like(part_writer->file, part_writer->run);
    size_t unnamed = 0;
    for (guint i = 0; i < part_writer->used_frames->len; i++) {
        UsedFrame *used = &g_array_index(part_writer->used_frames, UsedFrame, i);
        const FrameEntry *frame = dictionary_frame(part_writer->dictionary, used->run_id);
        unnamed += !frame->symbol_count && frame->kind == FRAME_NATIVE && frame->image;
        if (used->symbols_end == frame->first_symbol + frame->symbol_count)
            continue;
        used->symbols_end = frame->first_symbol + frame->symbol_count;
        copy_names(part_writer, frame, used->file_id);
    }
    return unnamed;
}
