/* Gives each pause, and the phases of those that the conditions select. */
#include "analysis/gc/gc_facts.h"

#include "tables/gc.h"
#include "util/id_map.h"
#include "util/units.h"

static void add_span(FactSink *sink, const uint64_t *row, Fact *fact)
{
    fact->values[PAUSED_TOTAL] = fact->values[PAUSED_LENGTH] = row[GC_DURATION];
    fact->values[PAUSED_ROWS] = 1;
    fact_add(sink, fact);
}

static void add_pause(FactSink *sink, const uint64_t *row, Fact *fact)
{
    const char *collector = recording_string(sink->recording, row[GC_COLLECTOR]);
    g_autofree char *title =
        g_strdup_printf("#%" G_GUINT64_FORMAT " at %s, %s", row[GC_COLLECTION],
                        format_amount((double)fact->extent.start, "ns").text, collector);
    fact->labels[PAUSED_COLLECTOR] = fact_text(sink, collector);
    fact->labels[PAUSED_CAUSE] = fact_string(sink, row[GC_CAUSE]);
    fact->labels[PAUSED_TITLE] = fact_text(sink, title);
    fact->labels[PAUSED_TIME] = fact->extent.start;
    fact->labels[PAUSED_IS_PAUSE] = true;
    fact->values[PAUSED_COUNT] = row[GC_FINISHED] != 0;
    fact->values[PAUSED_RECLAIMED] = row[GC_RECLAIMED];
    add_span(sink, row, fact);
}

static void add_recording(FactSink *sink)
{
    /* A phase goes with the thread of its pause, wherever the two lie in time. */
    Query at_any_time = *sink->query;
    g_autoptr(Filter) conditions = at_any_time.filter = filter_copy(sink->query->filter);
    conditions->range = ALL_TIME;
    IdMap threads = {0}; /* each plus 1 */
    g_autoptr(FactRows) selected = fact_rows_open(sink, &at_any_time, &gc_table);
    while (fact_rows_next(selected))
        *id_map_slot(&threads, selected->row[GC_COLLECTION], (uint32_t)selected->fact.process) =
            MAX((uint32_t)selected->fact.thread + 1, 1);

    g_autoptr(FactRows) pauses = fact_rows_open(sink, sink->query, &gc_table);
    while (fact_rows_next(pauses))
        add_pause(sink, pauses->row, &pauses->fact);
    g_autoptr(FactRows) phases = fact_rows_open(sink, &(Query){0}, &gc_phases_table);
    while (fact_rows_next(phases)) {
        Fact *fact = &phases->fact;
        uint32_t thread =
            id_map_find(&threads, phases->row[GC_COLLECTION], (uint32_t)fact->process);
        fact->thread = thread - 1;
        fact->labels[PAUSED_PHASE] = fact_string(sink, phases->row[GC_PHASE_NAME]);
        fact->values[PAUSED_COUNT] = 1;
        if (thread)
            add_span(sink, phases->row, fact);
    }
    id_map_clear(&threads);
    facts_add_run(sink, PAUSED_RUN);
}

static void gather(FactSink *sink)
{
    while (facts_next_recording(sink))
        add_recording(sink);
}

const FactKind gc_facts = {
    .gather = gather,
    .label_count = PAUSED_LABELS,
    .text_labels = FACT_BIT(PAUSED_TIME) - 1,
    .value_count = PAUSED_VALUES,
    .spread_values = FACT_BIT(PAUSED_TOTAL) | FACT_BIT(PAUSED_RUN),
    .peak_values = FACT_BIT(PAUSED_LENGTH),
};
