/* Interns stacks and labels, and writes the rows of frames and their names. */
#include "format/stack_writer.h"

#include "format/id_map.h"

typedef struct Link {
    uint32_t parent;
    uint32_t frame;
} Link;

struct StackWriter {
    Writer *writer;
    TableWriter *frames;
    TableWriter *symbols;
    TableWriter *stacks;
    uint32_t frame_count;
    IdMap stack_ids;
    IdMap label_frames;
    GArray *links; /* the parent and the frame of each stack, from id 1 */
};

StackWriter *stack_writer_new(Writer *writer)
{
    StackWriter *stacks = g_new0(StackWriter, 1);
    stacks->writer = writer;
    stacks->links = g_array_new(false, false, sizeof(Link));
    /* Dictionaries are written in the order of their declaration. */
    writer_table(writer, &images_table);
    stacks->frames = writer_table(writer, &frames_table);
    stacks->symbols = writer_table(writer, &symbols_table);
    stacks->stacks = writer_table(writer, &stacks_table);
    return stacks;
}

void stack_writer_free(StackWriter *stacks)
{
    id_map_clear(&stacks->stack_ids);
    id_map_clear(&stacks->label_frames);
    g_array_unref(stacks->links);
    g_free(stacks);
}

uint32_t stack_writer_add_frame(StackWriter *stacks, FrameKind kind, uint32_t image,
                                uint64_t offset)
{
    uint32_t id = ++stacks->frame_count;
    const uint64_t row[] = {
        [FRAME_ID] = id, [FRAME_KIND] = kind, [FRAME_IMAGE] = image, [FRAME_OFFSET] = offset};
    table_writer_append(stacks->frames, row);
    return id;
}

void stack_writer_name_frame(StackWriter *stacks, uint32_t frame, const Symbol *symbols,
                             size_t count)
{
    Writer *writer = stacks->writer;
    for (size_t depth = 0; depth < count; depth++) {
        const Symbol *symbol = &symbols[depth];
        uint64_t row[MAX_COLUMNS];
        row[SYMBOL_FRAME] = frame;
        row[SYMBOL_DEPTH] = depth;
        row[SYMBOL_FUNCTION] = writer_string(writer, symbol->function);
        row[SYMBOL_MANGLED] = writer_string(writer, symbol->mangled);
        row[SYMBOL_DECLARED_IN] = writer_string(writer, symbol->declared_in);
        row[SYMBOL_FILE] = writer_string(writer, symbol->file);
        row[SYMBOL_LINE] = symbol->line;
        row[SYMBOL_UNIT] = writer_string(writer, symbol->unit);
        table_writer_append(stacks->symbols, row);
    }
}

uint32_t stack_writer_label(StackWriter *stacks, const char *name)
{
    uint32_t *frame = id_map_slot(&stacks->label_frames, writer_string(stacks->writer, name), 0);
    if (!*frame) {
        *frame = stack_writer_add_frame(stacks, FRAME_SYNTHETIC, 0, 0);
        stack_writer_name_frame(stacks, *frame, &(Symbol){.function = name}, 1);
    }
    return *frame;
}

uint32_t stack_writer_push(StackWriter *stacks, uint32_t parent, uint32_t frame)
{
    uint32_t *id = id_map_slot(&stacks->stack_ids, parent, frame);
    if (!*id) {
        *id = (uint32_t)stacks->stack_ids.count;
        const uint64_t row[] = {[STACK_ID] = *id, [STACK_PARENT] = parent, [STACK_FRAME] = frame};
        table_writer_append(stacks->stacks, row);
        g_array_append_vals(stacks->links, &(Link){parent, frame}, 1);
    }
    return *id;
}

uint32_t stack_writer_pop(const StackWriter *stacks, uint32_t *stack)
{
    Link link = g_array_index(stacks->links, Link, *stack - 1);
    *stack = link.parent;
    return link.frame;
}
