/* Keeps the values that stand for one apart, since they are nearly all, and need half the memory. */
#include "util/ranking.h"

#include "base/search.h"

#include <math.h>

typedef struct RepeatedValue {
    uint64_t value;
    uint64_t count;
} RepeatedValue;

static void make_arrays(Ranking *ranking)
{
    if (ranking->singles)
        return;
    ranking->singles = g_array_new(false, false, sizeof(uint64_t));
    ranking->repeated = g_array_new(false, false, sizeof(RepeatedValue));
}

void ranking_add(Ranking *ranking, uint64_t value, uint64_t count)
{
    make_arrays(ranking);
    if (count == 1)
        g_array_append_val(ranking->singles, value);
    else if (count)
        g_array_append_vals(ranking->repeated, &(RepeatedValue){value, count}, 1);
    ranking->count += count;
    ranking->is_sorted = false;
}

void ranking_add_all(Ranking *ranking, const Ranking *other)
{
    if (!other->singles)
        return;
    make_arrays(ranking);
    g_array_append_vals(ranking->singles, other->singles->data, other->singles->len);
    g_array_append_vals(ranking->repeated, other->repeated->data, other->repeated->len);
    ranking->count += other->count;
    ranking->is_sorted = false;
}

void ranking_clear(Ranking *ranking)
{
    g_clear_pointer(&ranking->singles, g_array_unref);
    g_clear_pointer(&ranking->repeated, g_array_unref);
    ranking->count = 0;
}

uint64_t ranking_at(Ranking *ranking, uint64_t rank)
{
    if (!ranking->count)
        return 0;
    if (!ranking->is_sorted) {
        g_array_sort(ranking->singles, compare_leading_key);
        g_array_sort(ranking->repeated, compare_leading_key);
        ranking->is_sorted = true;
    }
    const GArray *singles = ranking->singles;
    rank = CLAMP(rank, 1, ranking->count);
    for (guint i = 0; i < ranking->repeated->len; i++) {
        RepeatedValue next = g_array_index(ranking->repeated, RepeatedValue, i);
        size_t before = count_at_most(singles->data, singles->len, sizeof(uint64_t), next.value);
        if (rank <= before)
            break;
        if (rank - before <= next.count)
            return next.value;
        rank -= next.count;
    }
    return rank <= singles->len ? g_array_index(singles, uint64_t, rank - 1) : 0;
}

uint64_t ranking_percentile(Ranking *ranking, double percent)
{
    return ranking_at(ranking, (uint64_t)ceil(percent * (double)ranking->count / 100));
}
