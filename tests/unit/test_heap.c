/* The heap's containers, against plain models. */
#include "unit.h"

#include "record/heap/mapped_ranges.h"
#include "tables/heap.h"
#include "util/block_map.h"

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
        cmocka_unit_test(a_cut_gives_each_mapping_the_bytes_that_it_had_there),
        cmocka_unit_test(the_weights_of_samples_undo_their_chance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
