/* Gathers a recording's facts into small tables. */
#include "views/info.h"

#include "base/clock.h"
#include "format/tables_stacks.h"
#include "query/scan.h"

static Result *list_settings(Recording *recording)
{
    static const ResultColumn columns[] = {{"setting", CELL_TEXT}, {"value", CELL_TEXT}};
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GArray) settings = recording_settings(recording);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = &g_array_index(settings, Setting, i);
        result_add_row(result, (Cell[]){cell_text(setting->name), cell_text(setting->value)});
    }
    return result;
}

static Result *list_losses(Recording *recording)
{
    static const ResultColumn columns[] = {{"source", CELL_TEXT}, {"lost", CELL_INTEGER, ""}};
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GArray) losses = recording_losses(recording);
    for (guint i = 0; i < losses->len; i++) {
        const Loss *loss = &g_array_index(losses, Loss, i);
        result_add_row(result, (Cell[]){cell_text(loss->source), cell_count(loss->count)});
        result->whole += loss->count;
    }
    return result;
}

static Result *list_tables(Recording *recording)
{
    static const ResultColumn columns[] = {
        {"table", CELL_TEXT}, {"rows", CELL_INTEGER, ""}, {"holds", CELL_TEXT, .look = LOOK_MINOR}};
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GPtrArray) tables = recording_all_tables(recording);
    for (guint i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        result_add_row(result, (Cell[]){cell_text(table->name),
                                        cell_count(recording_count_rows(recording, table)),
                                        cell_text(table->doc)});
    }
    result_sort(result, &(size_t){0}, 1);
    return result;
}

static Result *list_images(Recording *recording)
{
    static const ResultColumn columns[] = {{"path", CELL_TEXT},
                                           {"build_id", CELL_TEXT, .look = LOOK_MINOR},
                                           {"size", CELL_INTEGER, "bytes"}};
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(Scan) scan = scan_open(recording, &images_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        result_add_row(result, (Cell[]){cell_text(recording_string(recording, row[IMAGE_PATH])),
                                        cell_text(recording_string(recording, row[IMAGE_BUILD_ID])),
                                        cell_count(row[IMAGE_SIZE])});
    return result;
}

Info *info_build(Recording *recording)
{
    const FileHeader *header = &recording->file->header;
    GString *id = g_string_new(NULL);
    for (size_t i = 0; i < ID_BYTES; i++)
        g_string_append_printf(id, "%02x", header->recording_id[i]);
    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_utc((gint64)(header->realtime_ns / NS_PER_SECOND));
    Info *info = g_new(Info, 1);
    *info = (Info){
        .recording = recording,
        .id = g_string_free(id, false),
        .started = header->realtime_ns ? g_date_time_format_iso8601(start) : NULL,
        .command = recording_setting(recording, "command"),
        .sampler = recording_setting(recording, "sampler"),
        .outcome = recording_outcome(recording),
        .settings = list_settings(recording),
        .losses = list_losses(recording),
        .tables = list_tables(recording),
        .images = list_images(recording),
    };
    info->lost = info->losses->whole;
    info->warnings = recording_all_warnings(recording);
    return info;
}

void info_free(Info *info)
{
    g_free(info->id);
    g_free(info->started);
    result_free(info->settings);
    result_free(info->losses);
    result_free(info->tables);
    result_free(info->images);
    g_ptr_array_unref(info->warnings);
    g_free(info);
}
