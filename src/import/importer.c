/* Recognises the format, and starts and finishes the recording. */
#include "base/clock.h"
#include "format/notes.h"
#include "import/import.h"
#include "import/legacy_profile.h"
#include "tables/run.h"
#include "util/failure.h"

/* Notes bear the time at which they are made. The recording starts well after any such time, so that
 * they cannot seem to prolong it. */
#define START_DELAY_NS (24 * 3600 * NS_PER_SECOND)

enum { SNIFFED_BYTES = 4096 };

void import_begin(Import *import, const char *format, const char *host, uint64_t realtime_ns)
{
    const ImportOptions *options = import->options;
    FileHeader header = file_header_for_now();
    memset(header.boot_id, 0, sizeof header.boot_id);
    memset(header.host, 0, sizeof header.host);
    host = options->host ? options->host : host;
    g_strlcpy(header.host, host ? host : "unknown", sizeof header.host);
    header.realtime_ns = realtime_ns;
    header.monotonic_ns += START_DELAY_NS;
    Writer *writer = import->writer = writer_new(import->fd, &header);
    import->resolver = resolver_new(writer);
    import->stacks = resolver_stack_writer(import->resolver);
    import->start_time = import->end_time = header.monotonic_ns;
    note_setting(writer, "kymo_version", KYMO_VERSION);
    note_setting(writer, "sampler", "import");
    note_setting(writer, "imported_format", "%s", format);
    note_setting(writer, "imported_from", "%s", import->input.name);
    for (guint i = 0; options->tags && i < options->tags->len; i++) {
        g_auto(GStrv) tag = g_strsplit(options->tags->pdata[i], "=", 2);
        g_autofree char *name = g_strconcat(TAG_SETTING_PREFIX, tag[0], NULL);
        note_setting(writer, name, "%s", tag[1]);
    }
    writer_table(writer, &process_events_table);
    writer_table(writer, &thread_events_table);
}

static const ImportedMetric *find_metric(const Import *import, const char *name)
{
    for (guint i = 0; i < import->metrics->len; i++)
        if (g_str_equal(((const ImportedMetric *)import->metrics->pdata[i])->name, name))
            return import->metrics->pdata[i];
    return NULL;
}

ImportedMetric *import_add_metric(Import *import, const char *name, const char *unit,
                                  const Column *extra_columns, size_t extra_count)
{
    bool is_time = g_str_equal(unit, "ns");
    /* --metric takes a list. */
    g_autofree char *plain = g_strdelimit(g_strndup(*name ? name : "events", 200), ", ", '_');
    g_autoptr(GString) unique = g_string_new(plain);
    for (int copy = 2;
         find_metric(import, unique->str) || (!is_time && g_str_equal(unique->str, "cpu")); copy++)
        g_string_printf(unique, "%s_%d", plain, copy);

    ImportedMetric *metric = g_new0(ImportedMetric, 1);
    g_ptr_array_add(import->metrics, metric);
    metric->name = g_string_chunk_insert(import->text, unique->str);
    memcpy(metric->columns, samples_table.columns, FIRST_EXTRA_COLUMN * sizeof(Column));
    for (size_t i = 0; i < extra_count; i++)
        metric->columns[FIRST_EXTRA_COLUMN + i] = extra_columns[i];
    metric->table = (Table){samples_table.name, samples_table.doc, metric->columns,
                            FIRST_EXTRA_COLUMN + extra_count};
    if (!g_str_equal(metric->name, "cpu")) {
        metric->table.name =
            g_string_chunk_insert(import->text, g_string_prepend(unique, "kymo_counter_")->str);
        metric->table.doc = metric->name;
        metric->columns[SAMPLE_WEIGHT] =
            (Column){"weight", is_time ? COLUMN_DURATION : COLUMN_U64,
                     g_string_chunk_insert(import->text, unit), "How much the row stands for"};
    }
    metric->rows = writer_table(import->writer, &metric->table);
    return metric;
}

uint32_t import_named_frame(Import *import, const char *name)
{
    if (name[0] == '[' && g_str_has_suffix(name, "]"))
        return stack_writer_label(import->stacks, name);
    uint32_t frame = stack_writer_add_frame(import->stacks, FRAME_NATIVE, 0, 0);
    stack_writer_name_frame(import->stacks, frame, &(Symbol){.function = name}, 1);
    return frame;
}

static bool finish(Import *import, GError **error)
{
    while (resolver_collect_names(import->resolver, 100 * NS_PER_MS))
        continue;
    resolver_finish_names(import->resolver);
    const ImportedMetric *usual = import->default_metric;
    if (!usual && !find_metric(import, "cpu") && import->metrics->len)
        usual = import->metrics->pdata[0];
    if (usual && !g_str_equal(usual->name, "cpu"))
        note_setting(import->writer, "default_metric", "%s", usual->name);
    writer_finish(import->writer, import->end_time + 1);
    return !writer_error(import->writer) ||
           fail(error, "cannot write the recording: %s", g_strerror(writer_error(import->writer)));
}

static bool starts_with(Cursor bytes, const char *magic)
{
    const uint8_t *start = cursor_take(&bytes, strlen(magic));
    return start && memcmp(start, magic, strlen(magic)) == 0;
}

static bool is_text(Cursor bytes)
{
    for (size_t i = 0; i < MIN(cursor_left(&bytes), SNIFFED_BYTES); i++)
        if (bytes.at[i] < '\t')
            return false;
    return true;
}

static bool read_any(Import *import, GError **error)
{
    const ImportOptions *options = import->options;
    const char *name = import->input.name;
    Cursor bytes = import->input.bytes;
    if (!cursor_left(&bytes))
        return fail(error, "%s: is %s", name, import->input.is_cut ? "cut short" : "empty");
    if (starts_with(bytes, FILE_MAGIC))
        return fail(error, "%s: is a kymo recording already; try: kymo report %s", name, name);
    if (starts_with(bytes, "2ELIFREP"))
        return fail(error, "%s: is perf.data from a big-endian machine, which kymo cannot read",
                    name);
    if (starts_with(bytes, "PERFFILE"))
        return fail(error, "%s: is perf.data of version 1, which kymo cannot read", name);
    if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff"))
        return fail(error, "%s: is text in UTF-16; save it as UTF-8", name);
    const LegacyFormat *legacy = legacy_format_of(bytes);
    if (legacy)
        return fail(error, "%s: is %s; convert it first, with: %s PROGRAM %s > OUTPUT", name,
                    legacy->description, legacy->converter, name);
    bool is_perf = starts_with(bytes, "PERFILE2");
    if (!is_perf && is_text(bytes))
        return import_folded(import, error);
    if (options->metric || options->rate_hz)
        return fail_as(error, FAILURE_MISUSE,
                       "--metric and --rate are for folded stacks, which %s is not", name);
    return is_perf ? import_perf(import, error) : import_pprof(import, error);
}

bool import_file(const char *path, int fd, const ImportOptions *options, GError **error)
{
    g_autoptr(GPtrArray) metrics = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GStringChunk) text = g_string_chunk_new(1 << 12);
    Import import = {.options = options, .fd = fd, .metrics = metrics, .text = text};
    bool is_imported = input_open(&import.input, path, error) && read_any(&import, error) &&
                       finish(&import, error);
    g_clear_pointer(&import.resolver, resolver_free);
    g_clear_pointer(&import.writer, writer_free);
    input_close(&import.input);
    return is_imported;
}
