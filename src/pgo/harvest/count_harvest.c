/* Reads an area image by image. It is read and not mapped, so its holes take no memory. */
#include "pgo/harvest/count_harvest.h"

#include "format/notes.h"
#include "pgo/area/count_area.h"
#include "pgo/harvest/count_rows.h"
#include "symbols/demangle.h"

#include <pthread.h>
#include <unistd.h>

#define MAX_PART_BYTES (1ULL << 30)

typedef struct Harvest {
    int fd;
    Writer *writer;
    AreaHead head;
    AreaBlock *blocks;
    TargetNamer *namer;
} Harvest;

/* Returns new memory, or NULL if the part is too large. What lies past the end reads as 0. */
static void *read_part(int fd, uint64_t offset, uint64_t count, size_t item_bytes)
{
    if (count > MAX_PART_BYTES / item_bytes)
        return NULL;
    g_autofree void *part = g_try_malloc0(count * item_bytes + 1);
    return part && pread(fd, part, count * item_bytes, (off_t)offset) >= 0 ? g_steal_pointer(&part)
                                                                           : NULL;
}

static bool read_units(const Harvest *harvest, const AreaImage *image, GPtrArray *tallies,
                       GArray *first_cells)
{
    g_autofree void *data = read_part(harvest->fd, image->offset, image->bytes, 1);
    for (Cursor cursor = cursor_over(data, data ? image->bytes : 0); cursor_left(&cursor);) {
        AreaUnit unit;
        cursor_copy(&cursor, &unit, sizeof unit);
        const void *bytes = cursor_take(&cursor, unit.plan_bytes);
        g_autoptr(CountPlan) plan = cursor.failed ? NULL : plan_decode(bytes, unit.plan_bytes);
        if (!plan || image->cell_count > MAX_PART_BYTES / sizeof(uint64_t) ||
            unit.first_cell > image->cell_count ||
            plan->head.cell_count > image->cell_count - unit.first_cell)
            return false;
        g_ptr_array_add(tallies, unit_tally_new(g_steal_pointer(&plan)));
        g_array_append_val(first_cells, unit.first_cell);
    }
    return data;
}

static bool harvest_image(const Harvest *harvest, const AreaImage *image, uint32_t index)
{
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func((GDestroyNotify)unit_tally_free);
    g_autoptr(GArray) first_cells = g_array_new(false, false, sizeof(uint64_t));
    for (uint32_t i = 0; i < harvest->head.block_count; i++) {
        const AreaBlock *block = &harvest->blocks[i];
        if (!block->owner || block->is_taken || block->image != index)
            continue;
        g_autofree uint64_t *cells =
            read_part(harvest->fd, block->offset, image->cell_count, sizeof *cells);
        if (!cells || (!tallies->len && !read_units(harvest, image, tallies, first_cells)))
            return false;
        for (guint j = 0; j < tallies->len; j++)
            unit_tally_add(tallies->pdata[j], cells + g_array_index(first_cells, uint64_t, j));
    }
    for (guint i = 0; i < tallies->len; i++)
        unit_tally_write(tallies->pdata[i], harvest->writer, harvest->namer);
    return true;
}

static void *harvest_images(void *context)
{
    Harvest *harvest = context;
    const AreaHead *head = &harvest->head;
    g_autofree AreaImage *images =
        read_part(harvest->fd, offsetof(CountArea, images), head->image_count, sizeof *images);
    g_autofree AreaBlock *blocks =
        read_part(harvest->fd, offsetof(CountArea, blocks), head->block_count, sizeof *blocks);
    g_autoptr(TargetNamer) namer = target_namer_new(harvest->fd, harvest->writer);
    harvest->blocks = blocks;
    harvest->namer = namer;
    for (uint32_t i = 0; i < head->image_count; i++)
        if (!images || !blocks || (images[i].hash && !harvest_image(harvest, &images[i], i)))
            note_warning(harvest->writer,
                         "some counts are missing, as they are over 1 GiB or the program wrote "
                         "over them; count with --count in place of --count=all");
    return NULL;
}

void count_harvest(int area_fd, Writer *writer)
{
    Harvest harvest = {area_fd, writer};
    AreaHead *head = &harvest.head;
    if (pread(area_fd, head, sizeof *head, 0) != sizeof *head || !head->image_count)
        return;
    head->image_count = MIN(head->image_count, MAX_AREA_IMAGES);
    head->block_count = MIN(head->block_count, MAX_AREA_BLOCKS);
    table_writer_keep_small(writer_table(writer, &counts_table));
    table_writer_keep_small(writer_table(writer, &line_counts_table));
    if (head->uncounted_threads)
        note_warning(writer,
                     "%u threads got no memory for their counters, so the counts are low; check "
                     "'ulimit -v' and 'ulimit -f'",
                     head->uncounted_threads);
    /* Without a recorder, each process is written as it ends, and others may be running still. */
    if (head->owed_arcs && head->recorder_pid)
        note_warning(
            writer, "some counts are missing: gcc's are read only as a process calls exit, and one "
                    "crashed, ran on, or left by _exit or exec; count with clang to keep those");
    /* The thread is for the size of its stack alone. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, DEMANGLE_STACK_BYTES);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, harvest_images, &harvest) == 0)
        pthread_join(thread, NULL);
    else
        harvest_images(&harvest);
    pthread_attr_destroy(&attributes);
}
