/* Hands facts from their kinds to a sink. */
#include "analysis/facts/facts.h"

#include "query/scan/owners.h"
#include "query/scan/run_facts.h"

void facts_gather(const FactKind *kind, FactSink *sink)
{
    sink->texts = call_sites_new();
    sink->recording = NULL;
    sink->needs_times |= filter_has_range(sink->query->filter);
    kind->gather(sink);
}

bool facts_next_recording(FactSink *sink)
{
    const GPtrArray *recordings = sink->query->recordings;
    sink->position = sink->recording ? sink->position + 1 : 0;
    sink->recording = sink->position < recordings->len ? recordings->pdata[sink->position] : NULL;
    return sink->recording;
}

void fact_add(FactSink *sink, const Fact *fact)
{
    const Filter *filter = sink->query->filter;
    if (extent_meets(fact->extent, filter_range(filter)) &&
        !(fact->scope == SCOPE_WHOLE_RUN && filter_has_conditions(filter)))
        sink->take(sink, fact);
}

uint64_t fact_text(FactSink *sink, const char *text)
{
    return *text ? (uintptr_t)call_sites_intern(sink->texts, text) : 0;
}

static uint64_t label_of_lasting(FactSink *sink, const char *text)
{
    KnownText *known = &sink->known[(uintptr_t)text % KNOWN_TEXTS];
    if (known->text != text)
        *known = (KnownText){text, fact_text(sink, text)};
    return known->label;
}

uint64_t fact_string(FactSink *sink, uint64_t id)
{
    return label_of_lasting(sink, recording_string(sink->recording, id));
}

uint64_t fact_state(FactSink *sink, const Column *column, uint64_t state)
{
    return label_of_lasting(sink, column_state_name(column, state));
}

void fact_place_event(const FactSink *sink, Fact *fact, const Events *events, size_t index)
{
    uint64_t time = events->time[index];
    fact->extent.start =
        MIN(time - MIN(time, recording_start(sink->recording)), (uint64_t)INT64_MAX);
    fact->process = (uint32_t)events->process[index];
    fact->thread = (uint32_t)events->thread[index];
}

uint64_t fact_site(FactSink *sink, uint64_t stack)
{
    return (uintptr_t)call_sites_describe(sink->texts, sink->recording, stack);
}

FactRows *fact_rows_open(const FactSink *sink, const Query *query, const Table *table)
{
    FactRows *rows = g_new0(FactRows, 1);
    rows->scan = query_scan(query, sink->recording, table, ALL_COLUMNS);
    rows->extents = extent_columns_of(sink->recording, table, &(uint64_t){0});
    rows->process = table_owner_column(table, "process");
    rows->thread = table_owner_column(table, "thread");
    rows->stack = table_stack_column(table);
    return rows;
}

bool fact_rows_next(FactRows *rows)
{
    if (!scan_next_row(rows->scan, rows->row))
        return false;
    rows->fact = (Fact){
        .extent = extent_of_row(&rows->extents, rows->row),
        .process = rows->process < 0 ? 0 : (uint32_t)rows->row[rows->process],
        .thread = rows->thread < 0 ? 0 : (uint32_t)rows->row[rows->thread],
        .stack = rows->stack < 0 ? 0 : rows->row[rows->stack],
    };
    return true;
}

void fact_rows_close(FactRows *rows)
{
    scan_close(rows->scan);
    g_free(rows);
}

void facts_add_run(FactSink *sink, size_t value)
{
    g_autoptr(GArray) stretches = recording_stretches(sink->recording, false);
    for (guint i = 0; i < stretches->len; i++) {
        Fact fact = {g_array_index(stretches, Extent, i), SCOPE_ANY};
        fact.values[value] = fact.extent.length;
        fact_add(sink, &fact);
    }
}
