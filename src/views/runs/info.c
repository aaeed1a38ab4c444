/* Gathers a recording's facts into small tables. */
#include "views/runs/info.h"

#include "base/clock.h"
#include "base/hex.h"
#include "query/query.h"
#include "tables/stacks.h"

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

/* Adds a row, or adds its second cell to that of the row that has the same first. */
static void add_count(Result *result, const Cell *cells)
{
    result->whole += (uint64_t)cells[1].integer;
    for (size_t row = 0; row < result_row_count(result); row++) {
        Cell *known = &g_array_index(result->cells, Cell, row * result->column_count);
        if (g_str_equal(known[0].text, cells[0].text)) {
            known[1].integer += cells[1].integer;
            return;
        }
    }
    result_add_row(result, cells);
}

static void add_counts(Info *info, Recording *recording)
{
    g_autoptr(GArray) losses = recording_losses(recording);
    for (guint i = 0; i < losses->len; i++) {
        const Loss *loss = &g_array_index(losses, Loss, i);
        add_count(info->losses, (Cell[]){cell_text(loss->source), cell_count(loss->count)});
    }
    g_autoptr(GPtrArray) tables = recording_data_tables(recording);
    for (guint i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        add_count(info->tables, (Cell[]){cell_text(table->name),
                                         cell_count(recording_count_rows(recording, table)),
                                         cell_text(table->doc)});
    }
}

static char *id_of(const Recording *recording)
{
    return hex_write(g_malloc(2 * ID_BYTES + 1), recording->file->header.recording_id, ID_BYTES);
}

static void add_recording(Info *info, Recording *recording)
{
    add_counts(info, recording);
    g_autoptr(Scan) scan = scan_open(recording, &images_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        result_add_row(info->images,
                       (Cell[]){cell_text(recording_string(recording, row[IMAGE_PATH])),
                                cell_text(recording_string(recording, row[IMAGE_BUILD_ID])),
                                cell_count(row[IMAGE_SIZE])});
    g_autofree char *id = id_of(recording);
    const char *command = recording_setting(recording, "command");
    result_add_row(info->origins, (Cell[]){cell_text(recording->origin), cell_text(id),
                                           cell_text(recording->file->header.host),
                                           cell_text(command ? command : "")});
    info->is_complete &= recording->is_complete;
}

Info *info_build(const GPtrArray *recordings)
{
    static const ResultColumn origins[] = {{"origin", CELL_TEXT},
                                           {"id", CELL_TEXT, .look = LOOK_MINOR},
                                           {"host", CELL_TEXT},
                                           {"command", CELL_TEXT, .look = LOOK_MINOR}};
    static const ResultColumn losses[] = {{"source", CELL_TEXT}, {"lost", CELL_INTEGER, ""}};
    static const ResultColumn tables[] = {
        {"table", CELL_TEXT}, {"rows", CELL_INTEGER, ""}, {"holds", CELL_TEXT, .look = LOOK_MINOR}};
    static const ResultColumn images[] = {{"path", CELL_TEXT},
                                          {"build_id", CELL_TEXT, .look = LOOK_MINOR},
                                          {"size", CELL_INTEGER, "bytes"}};
    Recording *recording = recordings->pdata[0];
    const FileHeader *header = &recording->file->header;
    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_utc((gint64)(header->realtime_ns / NS_PER_SECOND));
    Info *info = g_new(Info, 1);
    *info = (Info){
        .recording = recording,
        .id = id_of(recording),
        .started = header->realtime_ns ? g_date_time_format_iso8601(start) : NULL,
        .command = recording_setting(recording, "command"),
        .sampler = recording_setting(recording, "sampler"),
        .outcome = recording_outcome(recording),
        .is_complete = true,
        .origins = result_new(WITH_COUNT(origins)),
        .settings = list_settings(recording),
        .losses = result_new(WITH_COUNT(losses)),
        .tables = result_new(WITH_COUNT(tables)),
        .images = result_new(WITH_COUNT(images)),
    };
    for (guint i = 0; i < recordings->len; i++)
        add_recording(info, recordings->pdata[i]);
    result_sort(info->tables, &(size_t){0}, 1);
    info->lost = info->losses->whole;
    info->warnings = query_warnings(&(Query){(GPtrArray *)recordings});
    return info;
}

void info_free(Info *info)
{
    g_free(info->id);
    g_free(info->started);
    result_free(info->origins);
    result_free(info->settings);
    result_free(info->losses);
    result_free(info->tables);
    result_free(info->images);
    g_ptr_array_unref(info->warnings);
    g_free(info);
}
