/* A Parquet dataset: TABLE/date=DATE/host=HOST/RECORDING.parquet. A recording's files get their names
 * once all are written, and the one in kymo_recordings, which says that all are there, comes last. */
#include "base/clock.h"
#include "export/core/exporter.h"
#include "export/warehouse/parquet_file.h"
#include "files/output.h"
#include "util/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#define STAMP_START "export of bytes: "

enum { MAX_FOLDER_NAME_BYTES = 200 };

typedef struct Dataset {
    Sink sink;
    const char *path;
    char *partition;
    char *uuid;
    char *stamp;       /* how much of the recording is exported, and with what options */
    GPtrArray *staged; /* of Output: the files that have no name yet */
    const Table *table;
    FILE *out; /* NULL until the table has a row */
    ParquetFile *file;
} Dataset;

/* Escapes as Hive does. Engines pass over names that begin with a dot or an underscore. */
static char *folder_name(const char *name)
{
    g_autofree char *rest = g_uri_escape_string(name + (*name != 0), NULL, false);
    char *escaped =
        g_strdup_printf(g_ascii_isalnum(*name) ? "%c%s" : "%%%02X%s", (guchar)*name, rest);
    if (strlen(escaped) > MAX_FOLDER_NAME_BYTES)
        g_snprintf(escaped + MAX_FOLDER_NAME_BYTES - 9, 10, "~%08x", checksum(name, strlen(name)));
    return escaped;
}

static char *folder_of(const Dataset *dataset, const Table *table)
{
    g_autofree char *name = folder_name(table->name);
    return g_build_filename(dataset->path, name, dataset->partition, NULL);
}

static char *file_in(const Dataset *dataset, const char *folder)
{
    return g_strdup_printf("%s/%s.parquet", folder, dataset->uuid);
}

static void fail_writing(Dataset *dataset)
{
    if (!dataset->sink.error)
        fail(&dataset->sink.error, "cannot add to %s: %s", dataset->path, g_strerror(errno));
}

static void begin_table(Sink *sink, const Table *table, size_t key_columns)
{
    (void)key_columns;
    ((Dataset *)sink)->table = table;
}

static void begin_file(Dataset *dataset)
{
    g_autofree char *folder = folder_of(dataset, dataset->table);
    if (!destination_make_folder(folder)) {
        fail_writing(dataset);
        return;
    }
    g_autofree char *path = file_in(dataset, folder);
    Output *output = output_open(path, OUTPUT_PRODUCT, &dataset->sink.error);
    if (!output)
        return;
    g_ptr_array_add(dataset->staged, output);
    dataset->out = output_stream(output);
    dataset->file = parquet_file_new(dataset->table, dataset->out);
}

static void add_row(Sink *sink, const SinkValue *row)
{
    Dataset *dataset = (Dataset *)sink;
    if (!dataset->out && !sink->error)
        begin_file(dataset);
    if (sink->error || !dataset->out)
        return;
    parquet_file_add(dataset->file, row);
    if (ferror_unlocked(dataset->out))
        fail_writing(dataset);
}

static void end_table(Sink *sink)
{
    Dataset *dataset = (Dataset *)sink;
    if (!dataset->out)
        return;
    bool is_last = g_str_equal(dataset->table->name, recordings_table.name);
    parquet_file_finish(dataset->file, is_last ? dataset->stamp : NULL);
    bool has_failed = ferror(dataset->out);
    if (fflush(g_steal_pointer(&dataset->out)) != 0 || has_failed)
        fail_writing(dataset);
}

static bool write_files(Dataset *dataset, const Warehouse *warehouse, Recording *recording,
                        GError **error)
{
    bool is_wanted = warehouse_pour(warehouse, recording, &dataset->sink, error);
    for (guint i = 0; i < dataset->staged->len; i++)
        is_wanted = output_finish(dataset->staged->pdata[i], is_wanted, error);
    return is_wanted;
}

/* A recording that was still being written when it was added takes the place of that start. */
static bool add_unless_there(Dataset *dataset, const Warehouse *warehouse, Recording *recording,
                             const char *folder, GError **error)
{
    g_autofree char *path = file_in(dataset, folder);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    const char *stamp = g_file_get_contents(path, &bytes, &size, NULL)
                            ? memmem(bytes, size, STAMP_START, strlen(STAMP_START))
                            : NULL;
    if (stamp) {
        char *options;
        uint64_t exported = g_ascii_strtoull(stamp + strlen(STAMP_START), &options, 10);
        if (!g_str_has_prefix(options, strchr(dataset->stamp, ';')))
            return warehouse_fail_selection(recording, dataset->path, error);
        if (exported >= recording->file->size)
            return true;
    }
    return write_files(dataset, warehouse, recording, error);
}

static bool add_recording(const Warehouse *warehouse, Recording *recording, const char *path,
                          GError **error)
{
    const FileHeader *header = &recording->file->header;
    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_utc((gint64)(header->realtime_ns / NS_PER_SECOND));
    g_autofree char *date = g_date_time_format(start, "%F");
    g_autofree char *host = folder_name(*header->host ? header->host : "unknown");
    g_autofree char *partition = g_strdup_printf("date=%s/host=%s", date, host);
    g_autofree char *uuid = warehouse_uuid(recording);
    g_autofree char *stamp =
        g_strdup_printf(STAMP_START "%" PRIu64 "; options: %08x", recording->file->size,
                        checksum(warehouse->selection, strlen(warehouse->selection)));
    g_autoptr(GPtrArray) staged = g_ptr_array_new();
    Dataset dataset = {
        {begin_table, add_row, end_table, true}, path, partition, uuid, stamp, staged};

    g_autofree char *folder = folder_of(&dataset, &recordings_table);
    int lock = destination_make_folder(path) && destination_make_folder(folder)
                   ? open(folder, O_RDONLY | O_CLOEXEC)
                   : -1;
    if (lock < 0)
        return fail(error, "cannot add to %s: %s", path, g_strerror(errno));
    flock(lock, LOCK_EX);
    bool is_added = add_unless_there(&dataset, warehouse, recording, folder, error);
    close(lock);
    return is_added;
}

bool export_parquet(const Query *query, const GPtrArray *tables, const char *path, GError **error)
{
    Warehouse warehouse;
    if (!warehouse_init(&warehouse, query, tables, error))
        return false;
    bool is_added = true;
    for (guint i = 0; i < query->recordings->len && is_added; i++)
        is_added = add_recording(&warehouse, query->recordings->pdata[i], path, error);
    g_free(warehouse.selection);
    return is_added;
}
