/* Labels each reading with its process. */
#include "analysis/resources/resource_facts.h"

#include "query/scan/owners.h"

static void add_reading(FactSink *sink, const uint64_t *row, Fact *fact)
{
    const Owner *process = recording_process(sink->recording, fact->process);
    bool is_remainder = row[RESOURCE_READING] == READING_REMAINDER;
    fact->labels[USED_PROCESS] = fact_text(sink, is_remainder ? NAME_UNSAMPLED : process->name);
    fact->labels[USED_COMMAND] = fact_text(sink, is_remainder ? NAME_UNSAMPLED : process->command);
    fact->labels[USED_OWNER] = (uint64_t)sink->position << 32 | fact->process;
    fact->labels[USED_PID] = process->system_id;
    memcpy(fact->values, row, RESOURCE_COLUMN_COUNT * sizeof *row);
    fact->values[RESOURCE_TIME] -=
        MIN(row[RESOURCE_TIME], sink->recording->file->header.monotonic_ns);
    fact->values[USED_CPU] = row[RESOURCE_USER] + row[RESOURCE_SYSTEM];
    fact->values[USED_GONE] = row[RESOURCE_READING] == READING_GONE;
    fact_add(sink, fact);
}

static void gather(FactSink *sink)
{
    while (facts_next_recording(sink)) {
        g_autoptr(FactRows) readings = fact_rows_open(sink, sink->query, &resources_table);
        while (fact_rows_next(readings))
            add_reading(sink, readings->row, &readings->fact);
    }
}

const FactKind resource_facts = {
    .gather = gather,
    .label_count = USED_LABELS,
    .text_labels = FACT_BIT(USED_PROCESS) | FACT_BIT(USED_COMMAND),
    .value_count = RESOURCE_COLUMN_COUNT,
    .spread_values =
        FACT_BIT(USED_CPU) | (FACT_BIT(RESOURCE_RESIDENT) - FACT_BIT(RESOURCE_ELAPSED)),
    .peak_values =
        FACT_BIT(RESOURCE_TIME) | (FACT_BIT(RESOURCE_COLUMN_COUNT) - FACT_BIT(RESOURCE_RESIDENT)),
    .has_no_threads = true,
};

uint64_t resource_peak_resident(Recording *recording)
{
    uint64_t peak_bytes = 0;
    g_autoptr(Scan) scan =
        scan_open(recording, &resources_table, COLUMN_BIT(RESOURCE_PEAK_RESIDENT));
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        peak_bytes = MAX(peak_bytes, row[RESOURCE_PEAK_RESIDENT]);
    return peak_bytes;
}
