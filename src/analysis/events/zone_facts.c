/* A zone's own time lies in the gaps between the zones inside it, and a range gets only those. */
#include "analysis/events/zone_facts.h"

#include "base/search.h"
#include "tables/events.h"

/* Every zone has one, whether or not the conditions select it. */
typedef struct ZonePlace {
    uint64_t thread;
    uint64_t depth;
    Extent extent;
} ZonePlace;

static int compare_places(const void *left_pointer, const void *right_pointer)
{
    const ZonePlace *left = left_pointer;
    const ZonePlace *right = right_pointer;
    int order = compare_u64(left->thread, right->thread);
    order = order ? order : compare_u64(left->depth, right->depth);
    return order ? order : compare_u64(left->extent.start, right->extent.start);
}

/* Returns the places of the zones that are inside others, in order. */
static GArray *find_inner_zones(FactSink *sink)
{
    GArray *places = g_array_new(false, false, sizeof(ZonePlace));
    g_autoptr(FactRows) zones = fact_rows_open(sink, &(Query){0}, &zones_table);
    while (fact_rows_next(zones)) {
        ZonePlace place = {zones->fact.thread, zones->row[ZONE_DEPTH], zones->fact.extent};
        if (place.depth)
            g_array_append_val(places, place);
    }
    g_array_sort(places, compare_places);
    return places;
}

static const ZonePlace *first_from(const GArray *places, ZonePlace wanted)
{
    const ZonePlace *first = (const ZonePlace *)(void *)places->data;
    for (size_t count = places->len; count;) {
        size_t half = count / 2;
        bool is_before = compare_places(&first[half], &wanted) < 0;
        first += is_before ? half + 1 : 0;
        count = is_before ? count - half - 1 : half;
    }
    return first;
}

/* Fills `gaps` with the parts of a zone that no inner zone covers. Returns their length. */
static uint64_t find_gaps(const GArray *places, ZonePlace zone, GArray *gaps)
{
    uint64_t from = zone.extent.start;
    uint64_t end = from + zone.extent.length;
    uint64_t total_ns = 0;
    zone.depth++;
    g_array_set_size(gaps, 0);
    const ZonePlace *last = &g_array_index(places, ZonePlace, places->len);
    for (const ZonePlace *inner = first_from(places, zone); from < end; inner++) {
        bool is_inner = inner < last && inner->thread == zone.thread && inner->depth == zone.depth;
        uint64_t to = is_inner ? MIN(inner->extent.start, end) : end;
        if (to > from) {
            g_array_append_vals(gaps, &(Extent){from, to - from}, 1);
            total_ns += to - from;
        }
        from = to == end ? end : MAX(from, to + inner->extent.length);
    }
    return total_ns;
}

/* The gaps share the time that was recorded, which a pause may have made less than their length. */
static void add_gaps(FactSink *sink, Fact fact, const GArray *gaps, uint64_t total_ns,
                     uint64_t self_ns)
{
    uint64_t done_ns = 0;
    for (guint i = 0; i < gaps->len; i++) {
        fact.extent = g_array_index(gaps, Extent, i);
        TimeRange part = {done_ns, done_ns + fact.extent.length};
        fact.values[ZONED_SELF] = extent_part((Extent){0, total_ns}, part, self_ns);
        done_ns = part.last;
        fact_add(sink, &fact);
    }
}

static void add_sums(FactSink *sink)
{
    if (!recording_has_table(sink->recording, &zone_sums_table) ||
        !query_fits(sink->query, sink->recording, &zone_sums_table))
        return;
    g_autoptr(FactRows) sums = fact_rows_open(sink, sink->query, &zone_sums_table);
    while (fact_rows_next(sums)) {
        sums->fact.labels[ZONED_NAME] = fact_string(sink, sums->row[ZONE_NAME]);
        sums->fact.values[ZONED_TOTAL] = sums->row[ZONE_SUM_TOTAL];
        sums->fact.values[ZONED_SELF] = sums->row[ZONE_SELF];
        sums->fact.values[ZONED_LENGTH] = sums->row[ZONE_DURATION];
        sums->fact.values[ZONED_COUNT] = sums->row[ZONE_SUM_COUNT];
        fact_add(sink, &sums->fact);
    }
}

static void gather(FactSink *sink)
{
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(Extent));
    while (facts_next_recording(sink)) {
        g_autoptr(GArray) places = sink->needs_times ? find_inner_zones(sink) : NULL;
        g_autoptr(FactRows) zones = fact_rows_open(sink, sink->query, &zones_table);
        const uint64_t *row = zones->row;
        Fact *fact = &zones->fact;
        while (fact_rows_next(zones)) {
            fact->labels[ZONED_NAME] = fact_string(sink, row[ZONE_NAME]);
            ZonePlace place = {fact->thread, row[ZONE_DEPTH], fact->extent};
            uint64_t gaps_ns = places && places->len ? find_gaps(places, place, gaps) : 0;
            if (gaps_ns && gaps_ns < fact->extent.length)
                add_gaps(sink, *fact, gaps, gaps_ns, row[ZONE_SELF]);
            else
                fact->values[ZONED_SELF] = row[ZONE_SELF];
            fact->values[ZONED_TOTAL] = fact->values[ZONED_LENGTH] = row[ZONE_DURATION];
            fact->values[ZONED_COUNT] = 1;
            fact->values[ZONED_UNFINISHED] = row[ZONE_UNFINISHED];
            fact_add(sink, fact);
        }
        add_sums(sink);
    }
}

const FactKind zone_facts = {
    .gather = gather,
    .label_count = ZONED_LABELS,
    .text_labels = FACT_BIT(ZONED_NAME),
    .value_count = ZONED_VALUES,
    .spread_values = FACT_BIT(ZONED_TOTAL) | FACT_BIT(ZONED_SELF),
    .peak_values = FACT_BIT(ZONED_LENGTH),
};
