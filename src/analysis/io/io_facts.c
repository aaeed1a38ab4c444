/* Labels each I/O call. */
#include "analysis/io/io_facts.h"

#include "analysis/size_class.h"
#include "query/scan/derived_tasks.h"
#include "tables/io.h"
#include "tables/resources.h"

/* More than the kernel and the dynamic loader read in starting a program. */
enum { LOADER_BYTES_PER_PROCESS = 256 << 10 };

static void add_call(FactSink *sink, const uint64_t *row, Fact *fact)
{
    uint64_t bytes = row[IO_READ_BYTES] + row[IO_WRITE_BYTES];
    uint64_t *labels = fact->labels;
    labels[CALLED_FILE] = fact_string(sink, row[IO_FILE]);
    labels[CALLED_FILE_SYSTEM] = fact_string(sink, row[IO_FILE_SYSTEM]);
    labels[CALLED_CALL] = fact_state(sink, &io_calls_table.columns[IO_CALL], row[IO_CALL]);
    labels[CALLED_SITE] = fact_site(sink, row[IO_STACK]);
    labels[CALLED_ERROR] = fact_string(sink, row[IO_ERROR]);
    labels[CALLED_FD] = row[IO_FD];
    labels[CALLED_OPENING] = row[IO_OPENING] ? (uint64_t)sink->position << 32 | row[IO_OPENING] : 0;
    labels[CALLED_UP_TO] = bytes ? 1ULL << MIN(size_class_of(bytes), 62) : 0;
    labels[CALLED_HAS_FAILED] = row[IO_FAILED] != 0;
    uint64_t *values = fact->values;
    values[CALLED_TIME] = row[IO_DURATION];
    values[CALLED_READ_BYTES] = row[IO_READ_BYTES];
    values[CALLED_WRITE_BYTES] = row[IO_WRITE_BYTES];
    values[CALLED_COUNT] = row[IO_COUNTED] != 0;
    values[CALLED_ERRORS] = row[IO_FAILED] != 0;
    values[CALLED_TRANSFERS] = bytes && row[IO_COUNTED];
    values[CALLED_ROWS] = 1;
    fact_add(sink, fact);
}

static void gather(FactSink *sink)
{
    while (facts_next_recording(sink)) {
        g_autoptr(FactRows) calls = fact_rows_open(sink, sink->query, &io_calls_table);
        while (fact_rows_next(calls))
            add_call(sink, calls->row, &calls->fact);
    }
}

const FactKind io_facts = {
    .gather = gather,
    .label_count = CALLED_LABELS,
    .text_labels = FACT_BIT(CALLED_FD) - 1,
    .value_count = CALLED_VALUES,
    .spread_values = FACT_BIT(CALLED_TIME),
};

static uint64_t bytes_in(Recording *recording, const Table *table, size_t read, size_t written)
{
    uint64_t bytes = 0;
    g_autoptr(Scan) scan = scan_open(recording, table, COLUMN_BIT(read) | COLUMN_BIT(written));
    for (const RowBuffer *rows; (rows = scan_next(scan));)
        for (size_t i = 0; i < rows->count; i++)
            bytes += rows->columns[read][i] + rows->columns[written][i];
    return bytes;
}

IoCoverage io_coverage_of(Recording *recording)
{
    uint64_t traced = bytes_in(recording, &io_calls_table, IO_READ_BYTES, IO_WRITE_BYTES);
    uint64_t counted =
        bytes_in(recording, &resources_table, RESOURCE_READ_BYTES, RESOURCE_WRITE_BYTES);
    uint64_t loaded = recording_count_rows(recording, &processes_table) * LOADER_BYTES_PER_PROCESS;
    return (IoCoverage){traced, counted, counted > traced + traced / 10 + loaded};
}
