/* Writes sorted runs, and merges them. */
#include "util/sorter.h"

#include "base/search.h"
#include "util/scratch.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { RUN_BYTES = 4 << 20, READ_BYTES = 4 << 10 };

typedef struct Key {
    uint64_t group;
    uint64_t time;
    uint64_t offset;
} Key;

typedef struct SortedRun {
    uint64_t offset; /* of its next item, in the file */
    uint64_t end;
    uint64_t held_offset;
    GByteArray *held;
} SortedRun;

struct Sorter {
    GByteArray *items; /* those that are in no run yet */
    GArray *keys;
    guint next_key;
    bool is_reading;
    FILE *file;
    uint64_t file_size;
    GPtrArray *runs; /* while reading, in descending order of their next items */
    int error;
};

static void free_run(void *run)
{
    g_byte_array_unref(((SortedRun *)run)->held);
    g_free(run);
}

Sorter *sorter_new(void)
{
    Sorter *sorter = g_new0(Sorter, 1);
    sorter->items = g_byte_array_new();
    sorter->keys = g_array_new(false, false, sizeof(Key));
    sorter->runs = g_ptr_array_new_with_free_func(free_run);
    return sorter;
}

void sorter_free(Sorter *sorter)
{
    g_byte_array_unref(sorter->items);
    g_array_unref(sorter->keys);
    g_ptr_array_unref(sorter->runs);
    if (sorter->file)
        fclose(sorter->file);
    g_free(sorter);
}

static size_t stored_size(uint64_t size)
{
    return sizeof(SortedItem) + (size + 7) / 8 * 8;
}

static int compare_keys(const void *left_pointer, const void *right_pointer)
{
    const Key *left = left_pointer;
    const Key *right = right_pointer;
    if (left->group != right->group)
        return compare_u64(left->group, right->group);
    return left->time != right->time ? compare_u64(left->time, right->time)
                                     : compare_u64(left->offset, right->offset);
}

static SortedItem *item_at(const GByteArray *bytes, uint64_t offset)
{
    return (SortedItem *)(void *)(bytes->data + offset);
}

static void write_run(Sorter *sorter)
{
    if (!sorter->file && !sorter->error && !(sorter->file = scratch_open()))
        sorter->error = errno;
    g_array_sort(sorter->keys, compare_keys);
    for (guint i = 0; !sorter->error && i < sorter->keys->len; i++) {
        const SortedItem *item = item_at(sorter->items, g_array_index(sorter->keys, Key, i).offset);
        if (fwrite_unlocked(item, stored_size(item->size), 1, sorter->file) != 1)
            sorter->error = errno;
    }
    SortedRun run = {sorter->file_size, sorter->file_size + sorter->items->len, 0,
                     g_byte_array_new()};
    g_ptr_array_add(sorter->runs, g_memdup2(&run, sizeof run));
    sorter->file_size = run.end;
    g_byte_array_set_size(sorter->items, 0);
    g_array_set_size(sorter->keys, 0);
}

void *sorter_add(Sorter *sorter, uint64_t group, uint64_t time, size_t size)
{
    if (sorter->items->len >= RUN_BYTES)
        write_run(sorter);
    Key key = {group, time, sorter->items->len};
    g_array_append_val(sorter->keys, key);
    g_byte_array_set_size(sorter->items, (guint)(key.offset + stored_size(size)));
    SortedItem *item = item_at(sorter->items, key.offset);
    *item = (SortedItem){group, time, size};
    return item->words;
}

static void hold(Sorter *sorter, SortedRun *run, size_t size)
{
    if (run->offset + size <= run->held_offset + run->held->len)
        return;
    size = MIN(MAX(size, READ_BYTES), run->end - run->offset);
    run->held_offset = run->offset;
    g_byte_array_set_size(run->held, (guint)size);
    if (pread(fileno(sorter->file), run->held->data, size, (off_t)run->offset) != (ssize_t)size)
        sorter->error = EIO;
}

static const SortedItem *head_of(const SortedRun *run)
{
    return item_at(run->held, run->offset - run->held_offset);
}

static void load_head(Sorter *sorter, SortedRun *run)
{
    hold(sorter, run, sizeof(SortedItem));
    if (!sorter->error)
        hold(sorter, run, stored_size(head_of(run)->size));
}

static int compare_runs(const void *left_pointer, const void *right_pointer)
{
    const SortedRun *left = *(SortedRun *const *)left_pointer;
    const SortedRun *right = *(SortedRun *const *)right_pointer;
    return compare_keys(&(Key){head_of(right)->group, head_of(right)->time, right->offset},
                        &(Key){head_of(left)->group, head_of(left)->time, left->offset});
}

static void start_merging(Sorter *sorter)
{
    write_run(sorter);
    if (!sorter->error && fflush(sorter->file) != 0)
        sorter->error = errno;
    for (guint i = 0; !sorter->error && i < sorter->runs->len; i++)
        load_head(sorter, sorter->runs->pdata[i]);
    if (!sorter->error)
        g_ptr_array_sort(sorter->runs, compare_runs);
}

/* Runs cover stretches of time that hardly overlap, so the leading one mostly keeps its place. */
static void advance(Sorter *sorter)
{
    void **runs = sorter->runs->pdata;
    guint at = sorter->runs->len - 1;
    SortedRun *run = runs[at];
    run->offset += stored_size(head_of(run)->size);
    if (run->offset == run->end) {
        g_ptr_array_remove_index(sorter->runs, at);
        return;
    }
    load_head(sorter, run);
    for (; at > 0 && compare_runs(&runs[at - 1], &run) > 0; at--)
        runs[at] = runs[at - 1];
    runs[at] = run;
}

const SortedItem *sorter_next(Sorter *sorter)
{
    GPtrArray *runs = sorter->runs;
    if (!sorter->is_reading && runs->len)
        start_merging(sorter);
    else if (!sorter->is_reading)
        g_array_sort(sorter->keys, compare_keys);
    else if (runs->len && !sorter->error)
        advance(sorter);
    sorter->is_reading = true;
    if (sorter->next_key < sorter->keys->len)
        return item_at(sorter->items, g_array_index(sorter->keys, Key, sorter->next_key++).offset);
    return runs->len && !sorter->error ? head_of(runs->pdata[runs->len - 1]) : NULL;
}

bool sorter_succeeded(const Sorter *sorter, GError **error)
{
    return !sorter->error || fail_scratch(error, sorter->error);
}
