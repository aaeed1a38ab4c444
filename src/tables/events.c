/* Declares the built-in tables that kymo.h fills. */
#include "tables/events.h"

#include "tables/built_in.h"

const Column event_columns[] = {EVENT_COLUMNS("When it was emitted")};

static const Column zone_columns[] = {
    EVENT_COLUMNS("When the zone began"),
    [ZONE_NAME] = {"name", COLUMN_STRING, "", "Name of the zone"},
    [ZONE_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long it lasted"},
    [ZONE_SELF] = {"self", COLUMN_DURATION, "ns", "The same, less the zones inside it"},
    [ZONE_DEPTH] = {"depth", COLUMN_U32, "", "How many zones were around it"},
    [ZONE_UNFINISHED] = {"unfinished", COLUMN_BOOL, "", "Its thread or the recording ended first"},
};
const Table zones_table = {"kymo_zones", "The program's zones", WITH_COUNT(zone_columns),
                           .shape = {ROWS_NESTED_SPANS, .label = {{"name"}}, .length = "duration",
                                     .pieces = &open_zones_table},
                           .ignores_pause = true};

static const Column open_zone_columns[] = {
    EVENT_COLUMNS("When the piece began"),
    [ZONE_NAME] = {"name", COLUMN_STRING, "", "Name of the zone"},
    [ZONE_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long the piece lasted"},
    {"depth", COLUMN_U32, "", "How many zones were around it"},
};
const Table open_zones_table = {"kymo_open_zones",
                                "Pieces of long zones, written while those were still open",
                                WITH_COUNT(open_zone_columns),
                                .shape = {ROWS_HELPERS, .label = {{"name"}}, .length = "duration"}};

static const Column zone_sum_columns[] = {
    EVENT_COLUMNS("When the first of the calls began; the rest are in the next half second"),
    [ZONE_NAME] = {"name", COLUMN_STRING, "", "Name of the zone"},
    [ZONE_DURATION] = {"duration", COLUMN_DURATION, "ns", "How long each lasted, to within 3%"},
    [ZONE_SELF] = {"self", COLUMN_DURATION, "ns", "Their total, less the zones inside them"},
    [ZONE_SUM_COUNT] = {"count", COLUMN_U64, "", "How many calls there were"},
    [ZONE_SUM_TOTAL] = {"total", COLUMN_DURATION, "ns", "How long they lasted together"},
};
const Table zone_sums_table = {"kymo_zone_sums", "Sums of the calls under --trace-threshold",
                               WITH_COUNT(zone_sum_columns), .ignores_pause = true};

static const Column mark_columns[] = {
    EVENT_COLUMNS("The moment"),
    [MARK_NAME] = {"name", COLUMN_STRING, "", "Its name"},
};
const Table marks_table = {"kymo_marks", "The program's marks", WITH_COUNT(mark_columns),
                           .shape = {ROWS_INSTANTS, .label = {{"name"}}}};

static const Column gauge_columns[] = {
    EVENT_COLUMNS("When it was set"),
    [GAUGE_NAME] = {"name", COLUMN_STRING, "", "Name of the counter"},
    [GAUGE_VALUE] = {"value", COLUMN_F64, "", "Its value from then on"},
};
const Table gauges_table = {"kymo_counters", "The program's counters", WITH_COUNT(gauge_columns),
                            .shape = {ROWS_LEVELS, .label = {{"name"}}, .level = "value"}};

static const Column label_columns[] = {
    EVENT_COLUMNS("When it was put on"),
    [LABEL_ADDRESS] = {"address", COLUMN_ADDRESS, "", "The address"},
    [LABEL_TEXT] = {"label", COLUMN_STRING, "", "Its label from then on; empty for none"},
};
const Table labels_table = {
    "kymo_labels", "The program's labels on addresses", WITH_COUNT(label_columns),
    .lasting = &(const Lasting){COLUMN_BIT(EVENT_PROCESS_COLUMN) | COLUMN_BIT(LABEL_ADDRESS),
                                LABEL_TEXT, 1 << 0}};

static const Column usage_columns[] = {
    EVENT_COLUMNS("When it was taken"),
    [USAGE_NAME] = {"name", COLUMN_STRING, "", "Name of the sample"},
    [USAGE_USER] = {"user", COLUMN_DURATION, "ns", "User time of the process so far"},
    [USAGE_SYSTEM] = {"system", COLUMN_DURATION, "ns", "System time so far"},
    [USAGE_PEAK_MEMORY] = {"peak_memory", COLUMN_U64, "bytes", "Most resident memory so far"},
    [USAGE_FAULTS] = {"faults", COLUMN_U64, "", "Page faults so far"},
    [USAGE_SWITCHES] = {"switches", COLUMN_U64, "", "Context switches so far"},
};
const Table usage_table = {"kymo_resource_samples", "The program's named samples of resource use",
                           WITH_COUNT(usage_columns),
                           .shape = {ROWS_INSTANTS, .label = {{"name"}}}};

static const Column declaration_columns[] = {
    [DECLARATION_EVENT] = {"event", COLUMN_STRING, "", "Name of the event's table"},
    [DECLARATION_KIND] = {"kind", COLUMN_STRING, "", "Name of its kind"},
    [DECLARATION_KIND_DOC] = {"doc", COLUMN_STRING, "", "What the kind is"},
};
const Table declarations_table = {"kymo_event_kinds", "The kind of each of the program's events",
                                  WITH_COUNT(declaration_columns)};

const TableSet events_table_set = {TABLES(&zones_table, &open_zones_table, &zone_sums_table,
                                          &marks_table, &gauges_table, &labels_table, &usage_table,
                                          &declarations_table)};
