/* Finds the counters, and visits the samples of each. */
#include "analysis/resources/counter_facts.h"

#include "query/recorded_metrics.h"
#include "tables/counters.h"
#include "util/failure.h"

typedef struct CounterPass {
    LeafLabels leaves;
    size_t index;
} CounterPass;

bool counters_find(const Query *query, ShownCounters *counters, GError **error)
{
    const Recording *first = query->recordings->pdata[0];
    counters->count = 0;
    for (guint i = 0; i < first->tables->len && counters->count < MAX_SHOWN_COUNTERS; i++) {
        const char *name = counter_of_table(((StoredTable *)first->tables->pdata[i])->table);
        Query one = *query;
        one.metric = name ? metric_find_in(query->recordings, name, NULL) : NULL;
        if (one.metric && !query_check(&one, error))
            return false;
        if (one.metric)
            counters->metrics[counters->count++] = one.metric;
    }
    return counters->count ||
           fail(error, "%s: has no counters; record it with --counters", first->path);
}

static void add_samples(void *context, const Events *events)
{
    CounterPass *pass = context;
    Fact fact = {0};
    for (size_t i = 0; i < events->count; i++) {
        if (!events->weight[i])
            continue;
        fact_place_event(pass->leaves.sink, &fact, events, i);
        fact.stack = events->stack[i];
        fact.values[pass->index] = events->weight[i];
        leaf_labels_put(&pass->leaves, &fact);
        fact_add(pass->leaves.sink, &fact);
    }
}

static void gather(FactSink *sink)
{
    ShownCounters counters;
    if (!counters_find(sink->query, &counters, NULL))
        return;
    CounterPass pass = {leaf_labels_new(sink, false)};
    Query query = *sink->query;
    while (facts_next_recording(sink)) {
        for (pass.index = 0; pass.index < counters.count; pass.index++) {
            query.metric = counters.metrics[pass.index];
            query_visit(&query, sink->recording, EVENT_STACK | EVENT_OWNER | EVENT_TIME,
                        add_samples, &pass);
        }
    }
    leaf_labels_clear(&pass.leaves);
}

const FactKind counter_facts = {
    .gather = gather,
    .label_count = LEAF_LABELS,
    .text_labels = FACT_BIT(LEAF_FUNCTION) | FACT_BIT(LEAF_IMAGE),
    .value_count = MAX_SHOWN_COUNTERS,
};
