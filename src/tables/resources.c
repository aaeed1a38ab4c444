/* Declares the table of resource use. */
#include "tables/resources.h"

#include "tables/built_in.h"

static const EnumState readings[] = {
    [READING_INTERVAL] = {"interval", "The process was running"},
    [READING_EXIT] = {"exit", "It had ended, and these are its last figures"},
    [READING_GONE] = {"gone", "It was gone before its last figures could be read"},
    [READING_REMAINDER] = {"remainder", "What the command used in all, less all other rows"},
};

static const Column resource_columns[] = {
    [RESOURCE_TIME] = {"time", COLUMN_TIME, "ns", "When the interval ended"},
    [RESOURCE_PROCESS] = {"process", COLUMN_U32, "", "Id of the process, or 0"},
    [RESOURCE_READING] = {"reading", COLUMN_ENUM, "", "What ended it", WITH_COUNT(readings)},
    [RESOURCE_ELAPSED] = {"elapsed", COLUMN_DURATION, "ns", "Length of the interval"},
    [RESOURCE_USER] = {"user", COLUMN_DURATION, "ns", "User time in it"},
    [RESOURCE_SYSTEM] = {"system", COLUMN_DURATION, "ns", "System time in it"},
    [RESOURCE_MINOR_FAULTS] = {"minor_faults", COLUMN_U64, "", "Page faults served from memory"},
    [RESOURCE_MAJOR_FAULTS] = {"major_faults", COLUMN_U64, "", "Page faults that needed I/O"},
    [RESOURCE_VOLUNTARY_SWITCHES] = {"voluntary_switches", COLUMN_U64, "",
                                     "Times that a thread blocked"},
    [RESOURCE_INVOLUNTARY_SWITCHES] = {"involuntary_switches", COLUMN_U64, "",
                                       "Times that a thread was preempted"},
    [RESOURCE_BLOCKS_IN] = {"blocks_in", COLUMN_U64, "", "512-byte blocks read from storage"},
    [RESOURCE_BLOCKS_OUT] = {"blocks_out", COLUMN_U64, "", "512-byte blocks bound for storage"},
    [RESOURCE_READ_BYTES] = {"read_bytes", COLUMN_U64, "bytes", "Bytes got by read and its kin"},
    [RESOURCE_WRITE_BYTES] = {"write_bytes", COLUMN_U64, "bytes", "Bytes put by write and its kin"},
    [RESOURCE_RESIDENT] = {"resident", COLUMN_U64, "bytes", "Resident memory at its end"},
    [RESOURCE_PEAK_RESIDENT] = {"peak_resident", COLUMN_U64, "bytes", "The most resident so far"},
    [RESOURCE_THREADS] = {"threads", COLUMN_U32, "", "The most threads alive at once in it"},
};

/* Resident memory is read at the end of an interval, and stands for all of it. It reads 0 once the
 * process has ended, so a process that was never read alive is drawn at its peak. */
const Table resources_table = {
    "kymo_resources", "Resource use of processes", WITH_COUNT(resource_columns),
    .shape = {ROWS_LEVELS, .label.fallback = "resident memory", .length = "elapsed",
              .ends_at_time = true, .level = "resident", .first_level = "peak_resident"}};

const TableSet resources_table_set = {TABLES(&resources_table)};
