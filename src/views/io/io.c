/* Sums I/O calls in groups, and keeps a histogram of sizes and the slowest calls. */
#include "views/io/io.h"

#include "query/scan/derived_tasks.h"
#include "tables/io.h"
#include "tables/resources.h"
#include "util/id_map.h"
#include "views/core/call_site.h"
#include "views/core/units.h"

typedef enum Grouping { BY_FILE, BY_OPENING, BY_ERROR, BY_SIZE, BY_SLOWEST } Grouping;

const char *const io_groupings[] = {
    [BY_FILE] = "file", [BY_OPENING] = "opening", [BY_ERROR] = "error",
    [BY_SIZE] = "size", [BY_SLOWEST] = "slowest", NULL};

enum { SIZE_CLASSES = 65, KEPT_SLOWEST = 100, NOTED_SLOWEST = 3 };

/* More than the kernel and the dynamic loader read in starting a program. */
enum { LOADER_BYTES_PER_PROCESS = 256 << 10 };

/* Its text is interned, or the recording's. */
typedef struct Group {
    const char *file;
    const char *file_system;
    const char *call; /* these three are of its first call */
    const char *site;
    const char *error;
    int64_t fd;
    uint64_t time_ns;
    uint64_t calls;
    uint64_t errors;
    uint64_t read_bytes;
    uint64_t write_bytes;
} Group;

typedef struct Sums {
    Grouping grouping;
    CallSites *sites;
    IdMap positions; /* counted from 1 */
    GArray *groups;
    Group whole;
    Group sizes[SIZE_CLASSES]; /* class N holds the transfers of up to 2^N bytes */
    GArray *slowest;           /* of Group, the slowest first */
} Sums;

static void add_call(Group *group, const uint64_t *row)
{
    group->time_ns += row[IO_DURATION];
    group->calls += row[IO_COUNTED] != 0;
    group->errors += row[IO_FAILED] != 0;
    group->read_bytes += row[IO_READ_BYTES];
    group->write_bytes += row[IO_WRITE_BYTES];
}

static Group group_like(Sums *sums, Recording *recording, const uint64_t *row)
{
    return (Group){
        .file = call_sites_intern(sums->sites, recording_string(recording, row[IO_FILE])),
        .file_system = recording_string(recording, row[IO_FILE_SYSTEM]),
        .call = column_state_name(&io_calls_table.columns[IO_CALL], row[IO_CALL]),
        .site = call_sites_describe(sums->sites, recording, row[IO_STACK]),
        .error = recording_string(recording, row[IO_ERROR]),
        .fd = (int64_t)row[IO_FD],
    };
}

static void add_to_group(Sums *sums, Recording *recording, const uint64_t *row)
{
    const char *file = recording_string(recording, row[IO_FILE]);
    uint32_t *position;
    if (sums->grouping == BY_OPENING) {
        position = id_map_slot(&sums->positions, (uintptr_t)recording, (uint32_t)row[IO_OPENING]);
    } else {
        uint32_t failure = sums->grouping == BY_ERROR
                               ? g_str_hash(recording_string(recording, row[IO_ERROR])) +
                                     (uint32_t)row[IO_CALL] * 1000003
                               : 0;
        position =
            id_map_slot(&sums->positions, (uintptr_t)call_sites_intern(sums->sites, file), failure);
    }
    if (!*position) {
        Group group = group_like(sums, recording, row);
        *position = g_array_append_val(sums->groups, group)->len;
    }
    Group *group = &g_array_index(sums->groups, Group, *position - 1);
    /* A socket gets its name when it connects, and a failed open finds no file system. */
    if (sums->grouping == BY_OPENING)
        group->file = file;
    if (row[IO_FILE_SYSTEM])
        group->file_system = recording_string(recording, row[IO_FILE_SYSTEM]);
    add_call(group, row);
}

static void keep_if_slow(Sums *sums, Recording *recording, const uint64_t *row)
{
    GArray *slowest = sums->slowest;
    guint at = slowest->len;
    while (at > 0 && g_array_index(slowest, Group, at - 1).time_ns < row[IO_DURATION])
        at--;
    if (at == KEPT_SLOWEST || !row[IO_COUNTED])
        return;
    Group call = group_like(sums, recording, row);
    add_call(&call, row);
    g_array_insert_val(slowest, at, call);
    g_array_set_size(slowest, MIN(slowest->len, KEPT_SLOWEST));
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

static void compare_with_kernel(Recording *recording)
{
    uint64_t traced = bytes_in(recording, &io_calls_table, IO_READ_BYTES, IO_WRITE_BYTES);
    uint64_t counted =
        bytes_in(recording, &resources_table, RESOURCE_READ_BYTES, RESOURCE_WRITE_BYTES);
    uint64_t loaded = recording_count_rows(recording, &processes_table) * LOADER_BYTES_PER_PROCESS;
    if (counted > traced + traced / 10 + loaded)
        recording_warn(
            recording,
            "the kernel counted %s read and written, but only %s went through calls that "
            "kymo can trace; the 'resources' view has the totals by process",
            format_amount((double)counted, "bytes").text,
            format_amount((double)traced, "bytes").text);
}

static void add_recording(Sums *sums, const Query *query, Recording *recording)
{
    compare_with_kernel(recording);
    g_autoptr(Scan) scan = query_scan(query, recording, &io_calls_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        add_call(&sums->whole, row);
        keep_if_slow(sums, recording, row);
        uint64_t bytes = row[IO_READ_BYTES] + row[IO_WRITE_BYTES];
        if (bytes)
            add_call(&sums->sizes[bytes == 1 ? 0 : g_bit_storage(bytes - 1)], row);
        if (sums->grouping == BY_FILE || (sums->grouping == BY_OPENING && row[IO_OPENING]) ||
            (sums->grouping == BY_ERROR && row[IO_FAILED]))
            add_to_group(sums, recording, row);
    }
}

static Result *list_groups(const GArray *groups, Grouping grouping)
{
    enum { FILE_NAME, TIME, READ_BYTES };
    ColumnLook for_files = grouping == BY_FILE ? 0 : LOOK_HIDDEN;
    ColumnLook for_bytes = grouping == BY_ERROR ? LOOK_HIDDEN : 0;
    const ResultColumn columns[] = {
        {"file", CELL_TEXT},
        {"time", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_BAR},
        {"read_bytes", CELL_INTEGER, "bytes", for_bytes},
        {"write_bytes", CELL_INTEGER, "bytes", for_bytes},
        {"calls", CELL_INTEGER, "", grouping == BY_SLOWEST ? LOOK_HIDDEN : 0},
        {"errors", CELL_INTEGER, "", for_files},
        {"file_system", CELL_TEXT, .look = LOOK_MINOR | for_files},
        /* The rest are left out for files. */
        {"fd", CELL_INTEGER, .look = for_bytes},
        {"call", CELL_TEXT},
        {"error", CELL_TEXT, .look = grouping == BY_ERROR ? 0 : LOOK_HIDDEN},
        {"site", CELL_TEXT, .look = LOOK_MINOR},
    };
    Result *result = result_new(columns, G_N_ELEMENTS(columns) - (grouping == BY_FILE ? 4 : 0));
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = &g_array_index(groups, Group, i);
        result_add_row(result, (Cell[]){cell_text(group->file),
                                        cell_count(group->time_ns),
                                        cell_count(group->read_bytes),
                                        cell_count(group->write_bytes),
                                        cell_count(group->calls),
                                        cell_count(group->errors),
                                        cell_text(group->file_system),
                                        {.integer = group->fd},
                                        cell_text(group->call),
                                        cell_text(group->error),
                                        cell_text(group->site)});
    }
    static const size_t order[] = {TIME, READ_BYTES, FILE_NAME};
    result_sort(result, WITH_COUNT(order));
    return result;
}

static Result *list_sizes(const Sums *sums)
{
    static const ResultColumn columns[] = {
        {"up_to", CELL_INTEGER, "bytes"},      {"calls", CELL_INTEGER, "", LOOK_SHARE | LOOK_BAR},
        {"read_bytes", CELL_INTEGER, "bytes"}, {"write_bytes", CELL_INTEGER, "bytes"},
        {"time", CELL_INTEGER, "ns"},
    };
    Result *result = result_new(WITH_COUNT(columns));
    for (unsigned bits = 0; bits < 63; bits++) {
        const Group *size = &sums->sizes[bits];
        if (size->read_bytes || size->write_bytes)
            result_add_row(result,
                           (Cell[]){cell_count(1ULL << bits), cell_count(size->calls),
                                    cell_count(size->read_bytes), cell_count(size->write_bytes),
                                    cell_count(size->time_ns)});
        result->whole += size->calls;
    }
    return result;
}

static void add_overview(Result *result, const Sums *sums)
{
    g_autoptr(GString) sizes = g_string_new(NULL);
    for (unsigned bits = 0; bits < 63; bits++)
        if (sums->sizes[bits].calls)
            g_string_append_printf(sizes, "%s%s up to %s", sizes->len ? "; " : "",
                                   format_amount((double)sums->sizes[bits].calls, "").text,
                                   format_amount((double)(1ULL << bits), "bytes").text);
    if (sizes->len)
        result_add_note(result, "Transfers by size: %s.", sizes->str);
    for (guint i = 0; i < MIN(sums->slowest->len, NOTED_SLOWEST); i++) {
        const Group *call = &g_array_index(sums->slowest, Group, i);
        result_add_note(result, "Slow call: %s to %s %s, in %s.",
                        format_amount((double)call->time_ns, "ns").text, call->call, call->file,
                        call->site);
    }
    result_add_note(result, "For more, add --by opening, size, slowest or error.");
}

Result *build_io_view(const ViewRequest *request, GError **error)
{
    (void)error;
    g_autoptr(CallSites) sites = call_sites_new();
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(Group));
    g_autoptr(GArray) slowest = g_array_new(false, false, sizeof(Group));
    Sums sums = {view_grouping(request, io_groupings), sites, .groups = groups, .slowest = slowest};
    for (guint i = 0; i < request->query.recordings->len; i++)
        add_recording(&sums, &request->query, request->query.recordings->pdata[i]);
    id_map_clear(&sums.positions);

    Result *result =
        sums.grouping == BY_SIZE
            ? list_sizes(&sums)
            : list_groups(sums.grouping == BY_SLOWEST ? slowest : groups, sums.grouping);
    if (sums.grouping != BY_SIZE)
        result->whole = sums.whole.time_ns;
    if (sums.grouping == BY_FILE)
        add_overview(result, &sums);
    const Group *whole = &sums.whole;
    result->title = g_strdup_printf(
        "I/O: %s read and %s written in %s calls (%s failed), taking %s",
        format_amount((double)whole->read_bytes, "bytes").text,
        format_amount((double)whole->write_bytes, "bytes").text,
        format_amount((double)whole->calls, "").text, format_amount((double)whole->errors, "").text,
        format_amount((double)whole->time_ns, "ns").text);
    return result;
}
