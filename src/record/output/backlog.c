/* Packs batches as a file would, and unpacks them when they are written or forgotten. */
#include "record/output/backlog.h"

#include "format/column_codec.h"

#include <zstd.h>

enum { COMPRESSION_LEVEL = 1, PACK_OVERHEAD_BYTES = 128 };

/* A batch, or with no table a watermark. */
typedef struct Pack {
    Batch batch; /* has no rows */
    size_t row_count;
    uint64_t watermark;
    size_t plain_bytes;
    size_t stored_bytes;
    uint8_t stored[];
} Pack;

typedef struct Slice {
    Moment start;
    Moment end;
    GPtrArray *packs;
    uint64_t bytes;
} Slice;

typedef struct Unpacker {
    ZSTD_DCtx *decompressor;
    GByteArray *plain;
} Unpacker;

struct Backlog {
    uint64_t span_ns;
    uint64_t most_bytes;
    CarriedRows *carried;
    GQueue slices; /* those that have ended */
    uint64_t bytes;
    Slice *open;
    ZSTD_CCtx *compressor;
    GByteArray *plain;
    GByteArray *packed;
    Unpacker unpacker;
};

struct Replay {
    GQueue slices;
    guint next_pack; /* of the first slice */
    Unpacker unpacker;
};

static void free_pack(void *pointer)
{
    g_clear_pointer(&((Pack *)pointer)->batch.brief, string_set_unref);
    g_free(pointer);
}

static Slice *new_slice(Moment start)
{
    Slice *slice = g_rc_box_new(Slice);
    *slice = (Slice){start, start, g_ptr_array_new_with_free_func(free_pack)};
    return slice;
}

static void clear_slice(void *slice)
{
    g_ptr_array_unref(((Slice *)slice)->packs);
}

static void release_slice(void *slice)
{
    g_rc_box_release_full(slice, clear_slice);
}

static Unpacker new_unpacker(void)
{
    return (Unpacker){ZSTD_createDCtx(), g_byte_array_new()};
}

static void clear_unpacker(Unpacker *unpacker)
{
    ZSTD_freeDCtx(unpacker->decompressor);
    g_byte_array_unref(unpacker->plain);
}

/* Clear `rows` afterwards. */
static Batch unpack(Unpacker *unpacker, const Pack *pack, RowBuffer *rows)
{
    GByteArray *plain = g_byte_array_set_size(unpacker->plain, (guint)pack->plain_bytes);
    size_t size = ZSTD_decompressDCtx(unpacker->decompressor, plain->data, plain->len, pack->stored,
                                      pack->stored_bytes);
    g_assert(size == plain->len);
    *rows = row_buffer_for(pack->batch.table);
    row_buffer_reserve(rows, pack->row_count);
    rows->count = pack->row_count;
    Cursor payload = cursor_over(plain->data, plain->len);
    for (size_t i = 0; i < rows->column_count; i++)
        column_decode(&payload, rows->columns[i], rows->count);
    Batch batch = pack->batch;
    batch.rows = rows;
    return batch;
}

Backlog *backlog_new(uint64_t span_ns, uint64_t most_bytes, Moment start, CarriedRows *carried)
{
    Backlog *backlog = g_new(Backlog, 1);
    *backlog = (Backlog){span_ns,
                         most_bytes,
                         carried,
                         .open = new_slice(start),
                         .compressor = ZSTD_createCCtx(),
                         .plain = g_byte_array_new(),
                         .packed = g_byte_array_new(),
                         .unpacker = new_unpacker()};
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    g_queue_clear_full(&backlog->slices, release_slice);
    release_slice(backlog->open);
    ZSTD_freeCCtx(backlog->compressor);
    g_byte_array_unref(backlog->plain);
    g_byte_array_unref(backlog->packed);
    clear_unpacker(&backlog->unpacker);
    g_free(backlog);
}

static void forget_slice(Backlog *backlog)
{
    Slice *slice = g_queue_pop_head(&backlog->slices);
    for (guint i = 0; i < slice->packs->len; i++) {
        const Pack *pack = slice->packs->pdata[i];
        if (!pack->batch.table || !table_is_standing(pack->batch.table))
            continue;
        RowBuffer rows;
        Batch batch = unpack(&backlog->unpacker, pack, &rows);
        carried_rows_take(backlog->carried, &batch);
        row_buffer_clear(&rows);
    }
    carried_rows_move_to(backlog->carried, slice->end.time);
    backlog->bytes -= slice->bytes;
    release_slice(slice);
}

static void add_pack(Backlog *backlog, Pack *pack, uint64_t bytes)
{
    g_ptr_array_add(backlog->open->packs, pack);
    backlog->open->bytes += bytes + PACK_OVERHEAD_BYTES;
    backlog->bytes += bytes + PACK_OVERHEAD_BYTES;
    while (backlog->bytes > backlog->most_bytes && backlog->slices.length > 1)
        forget_slice(backlog);
}

void backlog_take_rows(Backlog *backlog, const Batch *batch)
{
    const RowBuffer *rows = batch->rows;
    GByteArray *plain = g_byte_array_set_size(backlog->plain, 0);
    for (size_t i = 0; i < rows->column_count; i++)
        column_encode(rows->columns[i], rows->count, plain);
    GByteArray *packed =
        g_byte_array_set_size(backlog->packed, (guint)ZSTD_compressBound(plain->len));
    size_t size = ZSTD_compressCCtx(backlog->compressor, packed->data, packed->len, plain->data,
                                    plain->len, COMPRESSION_LEVEL);
    g_assert(!ZSTD_isError(size));
    Pack *pack = g_malloc(sizeof *pack + size);
    *pack =
        (Pack){{batch->table, NULL, batch->is_bulk, batch->strings, string_set_ref(batch->brief)},
               rows->count,
               .plain_bytes = plain->len,
               .stored_bytes = size};
    memcpy(pack->stored, packed->data, size);
    add_pack(backlog, pack, size);
}

void backlog_take_watermark(Backlog *backlog, uint64_t watermark, const StringSet *brief)
{
    GPtrArray *packs = backlog->open->packs;
    /* One that follows no rows tells nothing. */
    if (packs->len && ((Pack *)packs->pdata[packs->len - 1])->batch.table)
        add_pack(backlog, g_memdup2(&(Pack){.watermark = watermark}, sizeof(Pack)), brief->bytes);
}

void backlog_move_to(Backlog *backlog, Moment now)
{
    Slice *last = g_queue_peek_tail(&backlog->slices);
    if (last && !backlog->open->packs->len && now.recorded_ns == last->end.recorded_ns) {
        /* A long pause adds no slices. */
        last->end = backlog->open->start = now;
        return;
    }
    backlog->open->end = now;
    g_queue_push_tail(&backlog->slices, backlog->open);
    backlog->open = new_slice(now);
    while (((Slice *)backlog->slices.head->data)->end.recorded_ns + backlog->span_ns <=
           now.recorded_ns)
        forget_slice(backlog);
}

Moment backlog_start(const Backlog *backlog)
{
    return (backlog->slices.head ? (Slice *)backlog->slices.head->data : backlog->open)->start;
}

Replay *replay_new(const Backlog *backlog)
{
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){.unpacker = new_unpacker()};
    for (const GList *link = backlog->slices.head; link; link = link->next)
        g_queue_push_tail(&replay->slices, g_rc_box_acquire(link->data));
    return replay;
}

void replay_free(Replay *replay)
{
    g_queue_clear_full(&replay->slices, release_slice);
    clear_unpacker(&replay->unpacker);
    g_free(replay);
}

bool replay_step(Replay *replay, PartWriter *part_writer, Writer *file)
{
    const Slice *slice = g_queue_peek_head(&replay->slices);
    if (!slice)
        return false;
    if (replay->next_pack == slice->packs->len) {
        release_slice(g_queue_pop_head(&replay->slices));
        replay->next_pack = 0;
        return true;
    }
    const Pack *pack = slice->packs->pdata[replay->next_pack++];
    if (!pack->batch.table) {
        writer_flush(file, pack->watermark);
        return true;
    }
    RowBuffer rows;
    Batch batch = unpack(&replay->unpacker, pack, &rows);
    part_writer_take(part_writer, &batch);
    row_buffer_clear(&rows);
    return true;
}
