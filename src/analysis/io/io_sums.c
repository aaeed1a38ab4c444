/* Sums I/O calls in groups, and keeps a histogram of sizes and the slowest calls. */
#include "analysis/io/io_sums.h"

#include "query/scan/derived_tasks.h"
#include "tables/io.h"
#include "tables/resources.h"
#include "util/id_map.h"

enum { MAX_SLOWEST = 100 };

/* More than the kernel and the dynamic loader read in starting a program. */
enum { LOADER_BYTES_PER_PROCESS = 256 << 10 };

static void add_call(IoSum *sum, const uint64_t *row)
{
    sum->time_ns += row[IO_DURATION];
    sum->calls += row[IO_COUNTED] != 0;
    sum->errors += row[IO_FAILED] != 0;
    sum->read_bytes += row[IO_READ_BYTES];
    sum->write_bytes += row[IO_WRITE_BYTES];
}

static IoSum sum_like(IoSums *sums, Recording *recording, const uint64_t *row)
{
    return (IoSum){
        .file = call_sites_intern(sums->sites, recording_string(recording, row[IO_FILE])),
        .file_system = recording_string(recording, row[IO_FILE_SYSTEM]),
        .call = column_state_name(&io_calls_table.columns[IO_CALL], row[IO_CALL]),
        .site = call_sites_describe(sums->sites, recording, row[IO_STACK]),
        .error = recording_string(recording, row[IO_ERROR]),
        .fd = (int64_t)row[IO_FD],
    };
}

/* `positions` counts from 1. */
static void add_to_group(IoSums *sums, IoGrouping grouping, IdMap *positions, Recording *recording,
                         const uint64_t *row)
{
    const char *file = recording_string(recording, row[IO_FILE]);
    uint32_t *position;
    if (grouping == IO_BY_OPENING) {
        position = id_map_slot(positions, (uintptr_t)recording, (uint32_t)row[IO_OPENING]);
    } else {
        uint32_t failure = grouping == IO_BY_ERROR
                               ? g_str_hash(recording_string(recording, row[IO_ERROR])) +
                                     (uint32_t)row[IO_CALL] * 1000003
                               : 0;
        position = id_map_slot(positions, (uintptr_t)call_sites_intern(sums->sites, file), failure);
    }
    if (!*position) {
        IoSum group = sum_like(sums, recording, row);
        *position = g_array_append_val(sums->groups, group)->len;
    }
    IoSum *group = &g_array_index(sums->groups, IoSum, *position - 1);
    /* A socket gets its name when it connects, and a failed open finds no file system. */
    if (grouping == IO_BY_OPENING)
        group->file = file;
    if (row[IO_FILE_SYSTEM])
        group->file_system = recording_string(recording, row[IO_FILE_SYSTEM]);
    add_call(group, row);
}

static void keep_if_slow(IoSums *sums, Recording *recording, const uint64_t *row)
{
    GArray *slowest = sums->slowest;
    guint at = slowest->len;
    while (at > 0 && g_array_index(slowest, IoSum, at - 1).time_ns < row[IO_DURATION])
        at--;
    if (at == MAX_SLOWEST || !row[IO_COUNTED])
        return;
    IoSum call = sum_like(sums, recording, row);
    add_call(&call, row);
    g_array_insert_val(slowest, at, call);
    g_array_set_size(slowest, MIN(slowest->len, MAX_SLOWEST));
}

IoSums *io_sums_new(const Query *query, IoGrouping grouping)
{
    IoSums *sums = g_new0(IoSums, 1);
    sums->groups = g_array_new(false, false, sizeof(IoSum));
    sums->slowest = g_array_new(false, false, sizeof(IoSum));
    sums->sites = call_sites_new();
    IdMap positions = {0};
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        g_autoptr(Scan) scan = query_scan(query, recording, &io_calls_table, ALL_COLUMNS);
        for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
            add_call(&sums->whole, row);
            keep_if_slow(sums, recording, row);
            uint64_t bytes = row[IO_READ_BYTES] + row[IO_WRITE_BYTES];
            if (bytes)
                add_call(&sums->sizes[size_class_of(bytes)], row);
            if (grouping == IO_BY_FILE || (grouping == IO_BY_OPENING && row[IO_OPENING]) ||
                (grouping == IO_BY_ERROR && row[IO_FAILED]))
                add_to_group(sums, grouping, &positions, recording, row);
        }
    }
    id_map_clear(&positions);
    return sums;
}

void io_sums_free(IoSums *sums)
{
    g_array_unref(sums->groups);
    g_array_unref(sums->slowest);
    call_sites_free(sums->sites);
    g_free(sums);
}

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
