/* The newest rows are in a plain array, where a table of hints finds most. When that is full of live
 * rows they move to a pack, in which each column has only as many bytes as its range needs. */
#include "util/live_rows.h"

#include "base/search.h"

#include <glib.h>

enum { FIRST_YOUNG_ROWS = 64, MOST_YOUNG_ROWS = 1 << 15, HINTS_PER_ROW = 4, PACK_ROWS = 1024 };

typedef struct RowPack {
    uint64_t bases[MAX_LIVE_ROW_WORDS]; /* what each column's values are counted from */
    uint8_t widths[MAX_LIVE_ROW_WORDS]; /* in bytes */
    uint8_t stride;
    uint16_t count;
    uint16_t live_count;
    uint16_t first_live; /* none before it is live */
    uint8_t *bytes; /* for each row, a byte that says whether it is live, and then its columns */
} RowPack;

struct LiveRows {
    size_t words;
    uint64_t last_id;
    GArray *packs;      /* in the order of their ids */
    guint empty_packs;  /* these stay until they are half of all */
    guint first_pack;   /* none before it has a row */
    uint64_t packed_id; /* the highest that was ever packed */

    uint64_t *young;
    bool *is_live;
    uint16_t *hints; /* by the low bits of an id, where in `young` the last such was put */
    size_t count;
    size_t capacity;
};

static RowPack pack_new(const uint64_t *plain, size_t count, size_t words)
{
    RowPack pack = {.stride = 1, .count = (uint16_t)count, .live_count = (uint16_t)count};
    for (size_t column = 0; column < words; column++) {
        uint64_t least = UINT64_MAX;
        uint64_t most = 0;
        for (size_t i = 0; i < count; i++) {
            least = MIN(least, plain[i * words + column]);
            most = MAX(most, plain[i * words + column]);
        }
        pack.bases[column] = least;
        pack.widths[column] = most > least ? (uint8_t)((g_bit_storage(most - least) + 7) / 8) : 0;
        pack.stride += pack.widths[column];
    }
    /* Values are read and written as whole words. */
    uint8_t *at = pack.bytes = g_malloc0(count * pack.stride + sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        *at++ = true;
        for (size_t column = 0; column < words; at += pack.widths[column++]) {
            uint64_t value = GUINT64_TO_LE(plain[i * words + column] - pack.bases[column]);
            memcpy(at, &value, sizeof value);
        }
    }
    return pack;
}

static uint64_t value_at(const RowPack *pack, size_t column, const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    unsigned half_bits = 4U * pack->widths[column];
    return pack->bases[column] + (GUINT64_FROM_LE(word) & ((1ULL << half_bits << half_bits) - 1));
}

static uint8_t *packed_row(const RowPack *pack, size_t index)
{
    return pack->bytes + index * pack->stride;
}

static void unpack_row(const RowPack *pack, size_t index, size_t words, uint64_t *out)
{
    const uint8_t *at = packed_row(pack, index) + 1;
    for (size_t column = 0; column < words; at += pack->widths[column++])
        out[column] = value_at(pack, column, at);
}

static void shrink_pack(RowPack *pack, size_t words)
{
    g_autofree uint64_t *plain = g_new0(uint64_t, pack->count * words);
    size_t count = 0;
    for (size_t i = 0; i < pack->count; i++)
        if (*packed_row(pack, i))
            unpack_row(pack, i, words, &plain[count++ * words]);
    g_free(pack->bytes);
    *pack = count ? pack_new(plain, count, words) : (RowPack){{pack->bases[0]}};
}

static void drop_empty_packs(LiveRows *rows)
{
    RowPack *packs = (void *)rows->packs->data;
    guint kept = 0;
    for (guint i = 0; i < rows->packs->len; i++)
        if (packs[i].count)
            packs[kept++] = packs[i];
    g_array_set_size(rows->packs, kept);
    rows->empty_packs = rows->first_pack = 0;
}

static void take_packed_at(LiveRows *rows, RowPack *pack, size_t index, uint64_t *out)
{
    unpack_row(pack, index, rows->words, out);
    *packed_row(pack, index) = false;
    if (--pack->live_count > pack->count / 8)
        return;
    shrink_pack(pack, rows->words);
    if (!pack->count && ++rows->empty_packs > rows->packs->len / 2)
        drop_empty_packs(rows);
}

static bool take_packed(LiveRows *rows, uint64_t id, uint64_t *out)
{
    size_t number = count_at_most(rows->packs->data, rows->packs->len, sizeof(RowPack), id);
    RowPack *pack = number ? &g_array_index(rows->packs, RowPack, number - 1) : NULL;
    if (!pack || !pack->count)
        return false;
    /* Ids differ by at least 1, so a dense pack needs no search. */
    size_t high = MIN(id - pack->bases[0], pack->count - 1U);
    size_t index = value_at(pack, 0, packed_row(pack, high) + 1) <= id ? high : 0;
    while (index < high) {
        size_t middle = (index + high + 1) / 2;
        bool is_after = value_at(pack, 0, packed_row(pack, middle) + 1) > id;
        index = is_after ? index : middle;
        high = is_after ? middle - 1 : high;
    }
    if (!*packed_row(pack, index) || value_at(pack, 0, packed_row(pack, index) + 1) != id)
        return false;
    take_packed_at(rows, pack, index, out);
    return true;
}

static uint16_t *hint_of(const LiveRows *rows, uint64_t id)
{
    return &rows->hints[id & (rows->capacity * HINTS_PER_ROW - 1)];
}

static void copy_row(uint64_t *to, const uint64_t *from, size_t words)
{
    for (size_t i = 0; i < MAX_LIVE_ROW_WORDS; i++)
        if (i < words)
            to[i] = from[i];
}

static void drop_ended_rows(LiveRows *rows)
{
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        copy_row(&rows->young[kept * rows->words], &rows->young[i * rows->words], rows->words);
        kept += rows->is_live[i];
    }
    rows->count = kept;
}

static void pack_young_rows(LiveRows *rows)
{
    for (size_t first = 0; first < rows->count; first += PACK_ROWS) {
        RowPack pack = pack_new(&rows->young[first * rows->words],
                                MIN(PACK_ROWS, rows->count - first), rows->words);
        g_array_append_val(rows->packs, pack);
    }
    rows->packed_id = rows->last_id;
    rows->count = 0;
}

static void make_room(LiveRows *rows)
{
    drop_ended_rows(rows);
    if (rows->count >= rows->capacity / 2 && rows->capacity == MOST_YOUNG_ROWS) {
        pack_young_rows(rows);
    } else if (rows->count >= rows->capacity / 4 && rows->capacity < MOST_YOUNG_ROWS) {
        rows->capacity = MAX(2 * rows->capacity, FIRST_YOUNG_ROWS);
        rows->young = g_renew(uint64_t, rows->young, rows->capacity * rows->words);
        rows->is_live = g_renew(bool, rows->is_live, rows->capacity);
        g_free(rows->hints);
        rows->hints = g_new0(uint16_t, rows->capacity * HINTS_PER_ROW);
    }
    for (size_t i = 0; i < rows->count; i++) {
        rows->is_live[i] = true;
        *hint_of(rows, rows->young[i * rows->words]) = (uint16_t)i;
    }
}

LiveRows *live_rows_new(size_t words)
{
    g_assert(words && words <= MAX_LIVE_ROW_WORDS);
    return g_memdup2(&(LiveRows){words, .packs = g_array_new(false, false, sizeof(RowPack))},
                     sizeof(LiveRows));
}

void live_rows_free(LiveRows *rows)
{
    for (guint i = 0; i < rows->packs->len; i++)
        g_free(g_array_index(rows->packs, RowPack, i).bytes);
    g_array_unref(rows->packs);
    g_free(rows->young);
    g_free(rows->is_live);
    g_free(rows->hints);
    g_free(rows);
}

bool live_rows_add(LiveRows *rows, const uint64_t *row)
{
    if (G_UNLIKELY(row[0] <= rows->last_id))
        return false;
    if (G_UNLIKELY(rows->count == rows->capacity))
        make_room(rows);
    rows->last_id = row[0];
    *hint_of(rows, row[0]) = (uint16_t)rows->count;
    rows->is_live[rows->count] = true;
    copy_row(&rows->young[rows->count++ * rows->words], row, rows->words);
    return true;
}

bool live_rows_take(LiveRows *rows, uint64_t id, uint64_t *out)
{
    if (id <= rows->packed_id || !rows->count)
        return take_packed(rows, id, out);
    size_t words = rows->words;
    size_t index = *hint_of(rows, id);
    if (G_UNLIKELY(index >= rows->count || rows->young[index * words] != id))
        index = MAX(count_at_most(rows->young, rows->count, words * sizeof id, id), 1) - 1;
    if (rows->young[index * words] != id || !rows->is_live[index])
        return false;
    rows->is_live[index] = false;
    copy_row(out, &rows->young[index * words], words);
    return true;
}

bool live_rows_take_first(LiveRows *rows, uint64_t *out)
{
    if (rows->count) {
        drop_ended_rows(rows);
        pack_young_rows(rows);
    }
    for (; rows->first_pack < rows->packs->len; rows->first_pack++) {
        RowPack *pack = &g_array_index(rows->packs, RowPack, rows->first_pack);
        if (!pack->count)
            continue;
        while (!*packed_row(pack, pack->first_live))
            pack->first_live++;
        take_packed_at(rows, pack, pack->first_live, out);
        return true;
    }
    return false;
}
