/* Declares the table of pauses. */
#include "tables/control.h"

#include "tables/built_in.h"

static const Column pause_columns[] = {
    [PAUSE_TIME] = {"time", COLUMN_TIME, "ns", "When it changed"},
    [PAUSE_PAUSED] = {"paused", COLUMN_BOOL, "", "Whether nothing was recorded from then on"},
};
const Table pauses_table = {"kymo_pauses", "Moments at which recording paused or resumed",
                            WITH_COUNT(pause_columns),
                            .lasting = &(const Lasting){0, PAUSE_PAUSED, 1 << false}};

const TableSet control_table_set = {TABLES(&pauses_table)};
