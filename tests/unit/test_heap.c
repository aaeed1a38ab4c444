/* The heap's containers, against plain models. */
#include "unit.h"

#include "record/heap/live_blocks.h"
#include "record/heap/mapped_ranges.h"
#include "tables/heap.h"
#include "util/live_rows.h"

#include <math.h>

enum { WORDS = 2, KEYS = 200000, CELLS = 200 };

TEST(the_block_map_agrees_with_an_array)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree uint64_t *model = g_new0(uint64_t, KEYS);
    BlockMap map = {0};
    for (uint64_t step = 1; step < 5 * KEYS; step++) {
        size_t index = random_below(random, MIN(step, KEYS));
        /* Every other key is a multiple of a large power of two, which hashes badly. */
        uint64_t key = index % 2 ? index : index << 40;
        uint64_t entry[WORDS] = {0};
        if (random_below(random, 4)) {
            uint64_t *put = block_map_put(&map, WORDS, key);
            assert_int_equal(put[1], model[index]);
            put[1] = model[index] = step;
        } else {
            assert_int_equal(block_map_take(&map, WORDS, key, entry), model[index] != 0);
            assert_int_equal(entry[1], model[index]);
            model[index] = 0;
        }
    }
    uint64_t sum = 0;
    size_t at = 0;
    for (const uint64_t *entry; (entry = block_map_next(&map, WORDS, &at));)
        sum += entry[1];
    for (size_t i = 0; i < KEYS; i++)
        sum -= model[i];
    assert_int_equal(sum, 0);
    block_map_clear(&map);
}

static uint64_t of_any_width(GRand *random)
{
    return random_u64(random) >> random_below(random, 64);
}

TEST(a_block_keeps_an_id_and_a_size_of_any_width)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    Block model[CELLS] = {0};
    LiveBlocks blocks = {0};
    for (size_t step = 0; step < KEYS; step++) {
        uint64_t address = random_below(random, CELLS);
        Block next = {address};
        if (random_below(random, 2))
            next = (Block){address, of_any_width(random) | 1, of_any_width(random)};
        Block old = next.id ? live_blocks_put(&blocks, next) : live_blocks_take(&blocks, address);
        assert_int_equal(old.id, model[address].id);
        assert_int_equal(old.size, model[address].size);
        model[address] = next;
    }
    live_blocks_clear(&blocks);
}

TEST(a_huge_map_keeps_its_entries_as_it_grows)
{
    enum { HUGE_KEYS = 3000000 };
    BlockMap map = {0};
    for (uint64_t key = 0; key < HUGE_KEYS; key++)
        ((uint64_t *)block_map_put(&map, WORDS, key * 32))[1] = key;
    uint64_t wrong = 0;
    for (uint64_t key = 0, entry[WORDS]; key < HUGE_KEYS; key++)
        wrong += !block_map_take(&map, WORDS, key * 32, entry) || entry[1] != key;
    assert_int_equal(wrong, 0);
    block_map_clear(&map);
}

/* Rows pile up, are taken at random until few are left, and pile up again. */
TEST(live_rows_agree_with_an_array)
{
    enum { ROW_WORDS = 3, ROUNDS = 3 };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    uint64_t(*model)[ROW_WORDS] = g_malloc0_n(KEYS, sizeof *model);
    LiveRows *rows = live_rows_new(ROW_WORDS);
    uint64_t row[ROW_WORDS];
    for (size_t count = 0, id = 0; count < KEYS;) {
        id += 1 + (random_below(random, 2000) ? 0 : random_below(random, 100000));
        memcpy(model[count], (uint64_t[]){id, of_any_width(random), count / 3000}, sizeof row);
        assert_true(live_rows_add(rows, model[count++]));
        assert_false(live_rows_add(rows, model[count - 1]));
        size_t takes = count % (KEYS / ROUNDS) ? random_below(random, 2) : 4 * count;
        for (size_t i = 0; i < takes; i++) {
            size_t index = count - 1 - random_below(random, i % 2 ? count : MIN(count, 3 + i));
            uint64_t *wanted = model[index];
            bool is_live = wanted[2] != UINT64_MAX;
            assert_int_equal(live_rows_take(rows, wanted[0], row), is_live);
            assert_true(!is_live || memcmp(row, wanted, sizeof row) == 0);
            wanted[2] = UINT64_MAX;
        }
    }
    for (size_t i = 0; i < KEYS; i++)
        assert_true(model[i][2] == UINT64_MAX ||
                    (live_rows_take_first(rows, row) && memcmp(row, model[i], sizeof row) == 0));
    assert_false(live_rows_take_first(rows, row));
    live_rows_free(rows);
    g_free(model);
}

TEST(a_cut_gives_each_mapping_the_bytes_that_it_had_there)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GTree) ranges = mapped_ranges_new();
    uint64_t owners[CELLS] = {0};
    for (uint64_t step = 1; step < 5000; step++) {
        uint64_t start = random_below(random, CELLS);
        uint64_t end = start + random_below(random, MIN(CELLS - start, 30) + 1);
        uint64_t at = end;
        uint64_t id;
        for (uint64_t bytes; (bytes = mapped_ranges_cut(ranges, start, end, &id));) {
            while (at > start && !owners[at - 1])
                at--;
            for (; bytes; bytes--) {
                assert_true(at > start);
                assert_int_equal(owners[--at], id);
            }
        }
        while (at > start)
            assert_int_equal(owners[--at], 0);
        id = step % 3 ? step : 0;
        if (id)
            mapped_ranges_add(ranges, start, end, id);
        for (at = start; at < end; at++)
            owners[at] = id;
    }
}

TEST(the_weights_of_samples_undo_their_chance)
{
    enum { INTERVAL = 1000, SAMPLES = 100000 };
    for (uint64_t size = 0; size < 20 * INTERVAL; size = 3 * size + 1) {
        double chance = 1 - exp(-(double)(size + 1) / INTERVAL);
        double count = 0;
        double bytes = 0;
        for (uint64_t id = 1; id <= SAMPLES; id++) {
            BlockWeight weight = block_weight(id, size, INTERVAL);
            count += (double)weight.count * chance / SAMPLES;
            bytes += (double)weight.bytes * chance / SAMPLES;
        }
        assert_true(fabs(count - 1) < 0.005);
        assert_true(fabs(bytes - (double)size) <= 0.005 * (double)size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_block_map_agrees_with_an_array),
        cmocka_unit_test(a_block_keeps_an_id_and_a_size_of_any_width),
        cmocka_unit_test(a_huge_map_keeps_its_entries_as_it_grows),
        cmocka_unit_test(live_rows_agree_with_an_array),
        cmocka_unit_test(a_cut_gives_each_mapping_the_bytes_that_it_had_there),
        cmocka_unit_test(the_weights_of_samples_undo_their_chance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
