/* The index of spans, against a search of every span. */
#include "unit.h"

#include "util/span_index.h"

enum { ROUNDS = 300, MAX_SPANS = 80, OWNERS = 3, LAST_START = 60, LONGEST = 40 };

typedef struct PlainSpan {
    uint64_t owner;
    uint64_t start;
    uint64_t end;
    uint32_t depth;
    uint32_t value;
} PlainSpan;

/* Owners differ only in their high bits, as addresses can. */
static uint64_t owner_at(size_t number)
{
    return (uint64_t)number << 40;
}

/* Times are few, so that spans often touch, begin together or are empty. No two have one depth. */
static size_t make_spans(GRand *random, PlainSpan *spans)
{
    size_t count = random_below(random, MAX_SPANS + 1);
    size_t longest = 1 + random_below(random, LONGEST);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t start = random_below(random, LAST_START + 1);
        bool is_endless = random_below(random, 50) == 0;
        spans[i] = (PlainSpan){owner_at(random_below(random, OWNERS)), start,
                               is_endless ? UINT64_MAX : start + random_below(random, longest),
                               (uint32_t)random_below(random, 8) * MAX_SPANS + i, i + 1};
    }
    return count;
}

static SpanMatch search_all(const PlainSpan *spans, size_t count, uint64_t owner, uint64_t time)
{
    const PlainSpan *best = NULL;
    size_t begun = 0;
    for (const PlainSpan *span = spans; span < spans + count; span++) {
        if (span->owner != owner || span->start > time)
            continue;
        begun++;
        if (time < span->end && (!best || span->start > best->start ||
                                 (span->start == best->start && span->depth > best->depth)))
            best = span;
    }
    return (SpanMatch){best != NULL, best ? best->value : 0, begun};
}

static void check_random_spans(SpanOverlap overlap)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        PlainSpan spans[MAX_SPANS];
        size_t count = make_spans(random, spans);
        g_autoptr(SpanIndex) index = span_index_new(overlap);
        for (const PlainSpan *span = spans; span < spans + count; span++)
            span_index_add(index, span->owner, span->start, span->end, span->depth, span->value);
        span_index_finish(index);
        /* The last owner has no spans. */
        for (size_t owner = 0; owner <= OWNERS; owner++) {
            for (uint64_t time = 0; time <= LAST_START + LONGEST; time++) {
                SpanMatch expected = search_all(spans, count, owner_at(owner), time);
                SpanMatch found = span_index_find(index, owner_at(owner), time);
                assert_int_equal(found.is_inside, expected.is_inside);
                if (overlap == SPANS_JOIN)
                    continue;
                assert_int_equal(found.value, expected.value);
                assert_int_equal(found.begun, expected.begun);
            }
        }
    }
}

TEST(a_search_finds_the_innermost_span_and_counts_those_begun)
{
    check_random_spans(SPANS_NEST);
}

TEST(joined_spans_cover_the_same_moments)
{
    check_random_spans(SPANS_JOIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_finds_the_innermost_span_and_counts_those_begun),
        cmocka_unit_test(joined_spans_cover_the_same_moments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
