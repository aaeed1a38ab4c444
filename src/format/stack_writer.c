/* Interns stacks and labels, and writes the rows of frames and their names. */
#include "format/stack_writer.h"

#include "util/id_map.h"

#define FREE 0
#define HELD UINT32_MAX

enum { MIN_NEW_FOR_SWEEP = 8192, SWEEP_DIVISOR = 8 };

typedef struct Link {
    uint32_t parent;
    uint32_t frame;
    uint32_t epoch; /* the last in which it was used, from 1; or FREE, or HELD */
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
    int lease_depth;
    GArray *epoch_starts; /* times, by epoch less 1 */
    size_t swept_count;   /* of the stacks that the last sweep left */
    uint32_t first_free;  /* the rest follow through `parent` */
};

StackWriter *stack_writer_new(Writer *writer)
{
    StackWriter *stacks = g_new0(StackWriter, 1);
    stacks->writer = writer;
    stacks->links = g_array_new(false, false, sizeof(Link));
    stacks->epoch_starts = g_array_set_size(g_array_new(false, true, sizeof(uint64_t)), 1);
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
    g_array_unref(stacks->epoch_starts);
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

static Link *link_of(const StackWriter *stacks, uint32_t stack)
{
    return &g_array_index(stacks->links, Link, stack - 1);
}

static uint32_t add_link(StackWriter *stacks, Link link)
{
    uint32_t id = stacks->first_free;
    if (!id)
        return g_array_append_val(stacks->links, link)->len;
    stacks->first_free = link_of(stacks, id)->parent;
    *link_of(stacks, id) = link;
    return id;
}

uint32_t stack_writer_push(StackWriter *stacks, uint32_t parent, uint32_t frame)
{
    uint32_t *id = id_map_slot(&stacks->stack_ids, parent, frame);
    if (!*id) {
        *id = add_link(stacks, (Link){parent, frame});
        const uint64_t row[] = {[STACK_ID] = *id, [STACK_PARENT] = parent, [STACK_FRAME] = frame};
        table_writer_append(stacks->stacks, row);
    }
    stack_writer_use(stacks, *id);
    return *id;
}

uint32_t stack_writer_pop(const StackWriter *stacks, uint32_t *stack)
{
    Link link = *link_of(stacks, *stack);
    *stack = link.parent;
    return link.frame;
}

void stack_writer_lease(StackWriter *stacks, bool is_on)
{
    stacks->lease_depth += is_on ? 1 : -1;
}

void stack_writer_use(StackWriter *stacks, uint32_t stack)
{
    if (stack && link_of(stacks, stack)->epoch != HELD)
        link_of(stacks, stack)->epoch = stacks->lease_depth ? stack_writer_epoch(stacks) : HELD;
}

void stack_writer_hold(StackWriter *stacks, uint32_t stack)
{
    if (stack)
        link_of(stacks, stack)->epoch = HELD;
}

uint32_t stack_writer_epoch(const StackWriter *stacks)
{
    return stacks->epoch_starts->len;
}

bool stack_writer_begin_epoch(StackWriter *stacks, uint64_t time)
{
    size_t new_count = stacks->stack_ids.count - stacks->swept_count;
    if (new_count < MAX(MIN_NEW_FOR_SWEEP, stacks->swept_count / SWEEP_DIVISOR))
        return false;
    g_array_append_val(stacks->epoch_starts, time);
    return true;
}

void stack_writer_sweep(StackWriter *stacks, uint64_t time)
{
    uint32_t oldest = stack_writer_epoch(stacks);
    while (oldest > 1 && g_array_index(stacks->epoch_starts, uint64_t, oldest - 1) > time)
        oldest--;
    /* A stack that stays needs its callers. */
    for (uint32_t id = 1; id <= stacks->links->len; id++)
        for (const Link *link = link_of(stacks, id);
             link->epoch >= oldest && link->parent && link_of(stacks, link->parent)->epoch < oldest;
             link = link_of(stacks, link->parent))
            link_of(stacks, link->parent)->epoch = oldest;
    memset(stacks->stack_ids.entries, 0, stacks->stack_ids.capacity * sizeof(IdMapEntry));
    stacks->stack_ids.count = 0;
    stacks->first_free = 0;
    for (uint32_t id = stacks->links->len; id; id--) {
        Link *link = link_of(stacks, id);
        if (link->epoch >= oldest) {
            *id_map_slot(&stacks->stack_ids, link->parent, link->frame) = id;
        } else {
            *link = (Link){stacks->first_free, .epoch = FREE};
            stacks->first_free = id;
        }
    }
    stacks->swept_count = stacks->stack_ids.count;
}
