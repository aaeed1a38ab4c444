/* Names the lock of each wait and of each blame. */
#include "analysis/locks/lock_facts.h"

#include "query/filter/labels.h"
#include "tables/locks.h"

static void name_lock(FactSink *sink, const uint64_t *row, Fact *fact)
{
    const char *name =
        recording_label(sink->recording, row[LOCK_PROCESS], row[LOCK_ADDRESS], row[LOCK_TIME]);
    if (!name && row[LOCK_SYMBOL])
        name = recording_string(sink->recording, row[LOCK_SYMBOL]);
    fact->labels[LOCKED_NAME] = name ? fact_text(sink, name) : fact_site(sink, row[LOCK_FIRST_USE]);
    fact->labels[LOCKED_KIND] =
        fact_state(sink, &lock_waits_table.columns[LOCK_KIND], row[LOCK_KIND]);
}

static void add_wait(FactSink *sink, const uint64_t *row, Fact *fact)
{
    name_lock(sink, row, fact);
    fact->labels[LOCKED_WAITER] = fact_site(sink, row[LOCK_STACK]);
    if (row[LOCK_OUTCOME] == LOCK_DEADLOCKED)
        fact->labels[LOCKED_STUCK_HOLDER] = fact_site(sink, row[LOCK_HOLDER_STACK]);
    fact->values[row[LOCK_CONTENDED] ? LOCKED_WAIT : LOCKED_COND_WAIT] = row[LOCK_DURATION];
    fact->values[LOCKED_COUNT] = row[LOCK_CONTENDED] != 0;
    fact->values[LOCKED_EITHER_WAIT] = fact->values[LOCKED_LENGTH] = row[LOCK_DURATION];
    fact_add(sink, fact);
}

static void add_blame(FactSink *sink, const uint64_t *row, Fact *fact)
{
    name_lock(sink, row, fact);
    fact->stack = row[LOCK_HOLDER_STACK];
    fact->labels[LOCKED_HOLDER] = fact_site(sink, fact->stack);
    fact->values[LOCKED_BLAME] = row[LOCK_DURATION];
    fact_add(sink, fact);
}

static void gather(FactSink *sink)
{
    while (facts_next_recording(sink)) {
        g_autoptr(FactRows) waits = fact_rows_open(sink, sink->query, &lock_waits_table);
        while (fact_rows_next(waits))
            add_wait(sink, waits->row, &waits->fact);
        g_autoptr(FactRows) blames = fact_rows_open(sink, sink->query, &lock_blames_table);
        while (fact_rows_next(blames))
            add_blame(sink, blames->row, &blames->fact);
    }
}

const FactKind lock_facts = {
    .gather = gather,
    .label_count = LOCKED_LABELS,
    .text_labels = FACT_BIT(LOCKED_LABELS) - 1,
    .value_count = LOCKED_VALUES,
    .spread_values = FACT_BIT(LOCKED_WAIT) | FACT_BIT(LOCKED_COND_WAIT) |
                     FACT_BIT(LOCKED_EITHER_WAIT) | FACT_BIT(LOCKED_BLAME),
    .peak_values = FACT_BIT(LOCKED_LENGTH),
};
