/* The io view: bytes, calls and time by file, and in other groupings. */
#include "tables/io.h"
#include "analysis/io/io_sums.h"
#include "views/core/summary.h"
#include "views/core/units.h"

enum { BY_SIZE = IO_UNGROUPED, BY_SLOWEST };
enum { NOTED_SLOWEST = 3 };

static const char *const groupings[] = {
    [IO_BY_FILE] = "file", [IO_BY_OPENING] = "opening", [IO_BY_ERROR] = "error",
    [BY_SIZE] = "size",    [BY_SLOWEST] = "slowest",    NULL};

static void warn_of_untraced_bytes(Recording *recording)
{
    IoCoverage coverage = io_coverage_of(recording);
    if (coverage.has_gap)
        recording_warn(
            recording,
            "the kernel counted %s read and written, but only %s went through calls that "
            "kymo can trace; the 'resources' view has the totals by process",
            format_amount((double)coverage.counted_bytes, "bytes").text,
            format_amount((double)coverage.traced_bytes, "bytes").text);
}

static Result *list_groups(const GArray *groups, size_t grouping)
{
    enum { FILE_NAME, TIME, READ_BYTES };
    ColumnLook for_files = grouping == IO_BY_FILE ? 0 : LOOK_HIDDEN;
    ColumnLook for_bytes = grouping == IO_BY_ERROR ? LOOK_HIDDEN : 0;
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
        {"error", CELL_TEXT, .look = grouping == IO_BY_ERROR ? 0 : LOOK_HIDDEN},
        {"site", CELL_TEXT, .look = LOOK_MINOR},
    };
    Result *result = result_new(columns, G_N_ELEMENTS(columns) - (grouping == IO_BY_FILE ? 4 : 0));
    for (guint i = 0; i < groups->len; i++) {
        const IoSum *group = &g_array_index(groups, IoSum, i);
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

static Result *list_sizes(const IoSums *sums)
{
    static const ResultColumn columns[] = {
        {"up_to", CELL_INTEGER, "bytes"},      {"calls", CELL_INTEGER, "", LOOK_SHARE | LOOK_BAR},
        {"read_bytes", CELL_INTEGER, "bytes"}, {"write_bytes", CELL_INTEGER, "bytes"},
        {"time", CELL_INTEGER, "ns"},
    };
    Result *result = result_new(WITH_COUNT(columns));
    for (unsigned bits = 0; bits < 63; bits++) {
        const IoSum *size = &sums->sizes[bits];
        if (size->read_bytes || size->write_bytes)
            result_add_row(result,
                           (Cell[]){cell_count(1ULL << bits), cell_count(size->calls),
                                    cell_count(size->read_bytes), cell_count(size->write_bytes),
                                    cell_count(size->time_ns)});
        result->whole += size->calls;
    }
    return result;
}

static void add_overview(Result *result, const IoSums *sums)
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
        const IoSum *call = &g_array_index(sums->slowest, IoSum, i);
        result_add_note(result, "Slow call: %s to %s %s, in %s.",
                        format_amount((double)call->time_ns, "ns").text, call->call, call->file,
                        call->site);
    }
    result_add_note(result, "For more, add --by opening, size, slowest or error.");
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    for (guint i = 0; i < request->query.recordings->len; i++)
        warn_of_untraced_bytes(request->query.recordings->pdata[i]);
    size_t grouping = view_grouping(request, groupings);
    g_autoptr(IoSums) sums = io_sums_new(&request->query, MIN(grouping, IO_UNGROUPED));
    const IoSum *whole = &sums->whole;
    Result *result =
        grouping == BY_SIZE
            ? list_sizes(sums)
            : list_groups(grouping == BY_SLOWEST ? sums->slowest : sums->groups, grouping);
    if (grouping != BY_SIZE)
        result->whole = whole->time_ns;
    if (grouping == IO_BY_FILE)
        add_overview(result, sums);
    result->title = g_strdup_printf(
        "I/O: %s read and %s written in %s calls (%s failed), taking %s",
        format_amount((double)whole->read_bytes, "bytes").text,
        format_amount((double)whole->write_bytes, "bytes").text,
        format_amount((double)whole->calls, "").text, format_amount((double)whole->errors, "").text,
        format_amount((double)whole->time_ns, "ns").text);
    return result;
}

const View io_view = {
    .name = "io",
    .doc = "bytes, calls and time by file; also --by opening, size, slowest or error",
    .build = build,
    .table = &io_calls_table,
    .remedy = "record it with --io",
    .groupings = groupings,
    .summarize = summary_add_rows,
    .panel_title = "I/O",
};
