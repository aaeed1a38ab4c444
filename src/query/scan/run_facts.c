/* Reads the tables of settings, outcome, losses and warnings. */
#include "query/scan/run_facts.h"

#include "query/scan/scan.h"
#include "tables/control.h"
#include "tables/counts.h"
#include "tables/run.h"

#include <inttypes.h>

/* A build that runs thousands of broken programs could otherwise bury its report. */
enum { MAX_WARNINGS = 20, MAX_NAMED_ENTRIES = 1024 };

Outcome recording_outcome(Recording *recording)
{
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) scan = scan_open_stored(recording, &outcome_table, ALL_COLUMNS);
    uint64_t start = recording->file->header.monotonic_ns;
    if (!scan_next_row(scan, row))
        return (Outcome){.wall_ns = start ? recording->end_time - start : 0};
    return (Outcome){true,
                     (int)row[OUTCOME_EXIT_STATUS],
                     (int)row[OUTCOME_SIGNAL],
                     row[OUTCOME_WALL],
                     row[OUTCOME_USER],
                     row[OUTCOME_SYSTEM]};
}

/* In an array of structs that begin with a name, finds the one of this name or adds it. */
static void *entry_named(GArray *array, const char *name)
{
    size_t size = g_array_get_element_size(array);
    guint i = 0;
    while (i < array->len && strcmp(*(const char **)(void *)(array->data + i * size), name) != 0)
        i++;
    i = MIN(i, MAX_NAMED_ENTRIES);
    g_array_set_size(array, MAX(array->len, i + 1));
    const char **entry = (void *)(array->data + i * size);
    *entry = name;
    return entry;
}

GArray *recording_settings(Recording *recording)
{
    GArray *settings = g_array_new(false, true, sizeof(Setting));
    g_autoptr(Scan) scan = scan_open_stored(recording, &settings_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        Setting *setting = entry_named(settings, recording_string(recording, row[SETTING_NAME]));
        setting->value = recording_string(recording, row[SETTING_VALUE]);
    }
    return settings;
}

const char *recording_setting(Recording *recording, const char *name)
{
    g_autoptr(GArray) settings = recording_settings(recording);
    return ((const Setting *)entry_named(settings, name))->value;
}

GArray *recording_losses(Recording *recording)
{
    GArray *losses = g_array_new(false, true, sizeof(Loss));
    g_autoptr(Scan) scan = scan_open_stored(recording, &losses_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        Loss *loss = entry_named(losses, recording_string(recording, row[LOSS_SOURCE]));
        loss->count += row[LOSS_COUNT];
    }
    return losses;
}

static void add_recorded_warnings(Recording *recording, GPtrArray *warnings)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(Scan) scan = scan_open_stored(recording, &warnings_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        if (g_hash_table_add(seen, GSIZE_TO_POINTER(row[WARNING_MESSAGE])) &&
            g_hash_table_size(seen) <= MAX_WARNINGS)
            g_ptr_array_add(warnings, g_strdup(recording_string(recording, row[WARNING_MESSAGE])));
    if (g_hash_table_size(seen) > MAX_WARNINGS)
        g_ptr_array_add(warnings, g_strdup_printf("%u more warnings are in the table %s",
                                                  g_hash_table_size(seen) - MAX_WARNINGS,
                                                  warnings_table.name));
}

GPtrArray *recording_all_warnings(Recording *recording)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    add_recorded_warnings(recording, warnings);
    g_autoptr(GArray) losses = recording_losses(recording);
    for (guint i = 0; i < losses->len; i++) {
        const Loss *loss = &g_array_index(losses, Loss, i);
        g_ptr_array_add(warnings,
                        g_strdup_printf("%" PRIu64 " records of %s were lost, because the "
                                        "recorder fell behind; lower --rate, or raise "
                                        "'ulimit -l'",
                                        loss->count, loss->source));
    }
    for (guint i = 0; i < recording->warnings->len; i++)
        g_ptr_array_insert(warnings, (gint)i, g_strdup(recording->warnings->pdata[i]));
    return warnings;
}

uint64_t recording_recorded_ns(Recording *recording)
{
    const char *recorded = recording_setting(recording, "recorded_ns");
    return recorded ? g_ascii_strtoull(recorded, NULL, 10) : recording_outcome(recording).wall_ns;
}

Extent recording_extent(Recording *recording)
{
    uint64_t first = recording->file->header.monotonic_ns;
    uint64_t start = MIN(first - MIN(first, recording_start(recording)), (uint64_t)INT64_MAX);
    return (Extent){start, MIN(recording_outcome(recording).wall_ns, (uint64_t)INT64_MAX)};
}

GArray *recording_stretches(Recording *recording, bool are_paused)
{
    GArray *stretches = g_array_new(false, false, sizeof(Extent));
    Extent whole = recording_extent(recording);
    uint64_t from = whole.start;
    uint64_t end = whole.start + whole.length;
    ExtentColumns columns = extent_columns_of(recording, &pauses_table, &(uint64_t){0});
    g_autoptr(RowReader) reader = row_reader_open(recording, &pauses_table, ALL_COLUMNS);
    bool is_paused = false;
    for (const RowBuffer *rows; (rows = row_reader_next(reader));) {
        for (size_t i = 0; i < rows->count; i++) {
            uint64_t time = CLAMP(extent_at(&columns, rows, i).start, from, end);
            if (is_paused == are_paused && time > from)
                g_array_append_vals(stretches, &(Extent){from, time - from}, 1);
            from = time;
            is_paused = rows->columns[PAUSE_PAUSED][i];
        }
    }
    if (is_paused == are_paused && end > from)
        g_array_append_vals(stretches, &(Extent){from, end - from}, 1);
    return stretches;
}

bool recording_has_only_counts(const Recording *recording)
{
    return recording_table(recording, counts_table.name) &&
           !recording_table(recording, process_events_table.name);
}
