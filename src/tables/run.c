/* Declares the tables that describe a run. */
#include "tables/run.h"

#include "tables/built_in.h"

static const Column setting_columns[] = {
    [SETTING_NAME] = {"name", COLUMN_STRING, "", "Name of the setting"},
    [SETTING_VALUE] = {"value", COLUMN_STRING, "", "Its value; the last row of a name holds"},
};
const Table settings_table = {"kymo_settings", "What was recorded, where and how",
                              WITH_COUNT(setting_columns),
                              .lasting = &(const Lasting){COLUMN_BIT(SETTING_NAME)}};

bool setting_may_quote_command(const char *name)
{
    return g_str_equal(name, "command") || g_str_equal(name, "comment");
}

static const EnumState task_changes[] = {
    [TASK_START] = {"start", "It was created, or first seen"},
    [TASK_EXEC] = {"exec", "It began as a new program in an existing process"},
    [TASK_RENAME] = {"rename", "It has a new name or command"},
    [TASK_END] = {"end", "It exited, or was replaced by exec"},
};

/* Events of processes and of threads have these columns in the same places. */
static const Lasting task_lasting = {COLUMN_BIT(PROCESS_EVENT_PROCESS), PROCESS_EVENT_CHANGE,
                                     1 << TASK_END};

static const Column process_event_columns[] = {
    [PROCESS_EVENT_TIME] = {"time", COLUMN_TIME, "ns", "When it changed"},
    [PROCESS_EVENT_PROCESS] = {"process", COLUMN_U32, "",
                               "Id of the process; exec makes a new one"},
    [PROCESS_EVENT_CHANGE] = {"change", COLUMN_ENUM, "", "What happened", WITH_COUNT(task_changes)},
    [PROCESS_EVENT_PID] = {"pid", COLUMN_U32, "", "The kernel's process id"},
    [PROCESS_EVENT_PARENT] = {"parent", COLUMN_U32, "", "Id of the process it came from, or 0"},
    [PROCESS_EVENT_NAME] = {"name", COLUMN_STRING, "", "Name of the program"},
    [PROCESS_EVENT_COMMAND] = {"command", COLUMN_STRING, "", "Its command line, if known"},
};
const Table process_events_table = {"kymo_process_events", "Starts, names and ends of processes",
                                    WITH_COUNT(process_event_columns), .lasting = &task_lasting};

static const Column thread_event_columns[] = {
    [THREAD_EVENT_TIME] = {"time", COLUMN_TIME, "ns", "When it changed"},
    [THREAD_EVENT_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread"},
    [THREAD_EVENT_CHANGE] = {"change", COLUMN_ENUM, "", "What happened", WITH_COUNT(task_changes)},
    [THREAD_EVENT_PROCESS] = {"process", COLUMN_U32, "", "Id of its process"},
    [THREAD_EVENT_TID] = {"tid", COLUMN_U32, "", "The kernel's thread id"},
    [THREAD_EVENT_NAME] = {"name", COLUMN_STRING, "", "Name of the thread"},
};
const Table thread_events_table = {"kymo_thread_events", "Starts, names and ends of threads",
                                   WITH_COUNT(thread_event_columns), .lasting = &task_lasting};

static const Column loss_columns[] = {
    [LOSS_TIME] = {"time", COLUMN_TIME, "ns", "When the loss was noticed"},
    [LOSS_SOURCE] = {"source", COLUMN_STRING, "", "What lost the records"},
    [LOSS_COUNT] = {"count", COLUMN_U64, "", "How many were lost"},
};
const Table losses_table = {"kymo_losses", "Records that never reached the recorder",
                            WITH_COUNT(loss_columns), .ignores_pause = true};

static const Column warning_columns[] = {
    [WARNING_TIME] = {"time", COLUMN_TIME, "ns", "When it was noticed"},
    [WARNING_MESSAGE] = {"message", COLUMN_STRING, "",
                         "What is missing or doubtful, and the remedy"},
};
const Table warnings_table = {"kymo_warnings", "Limits of this recording, shown in every report",
                              WITH_COUNT(warning_columns),
                              .lasting = &(const Lasting){COLUMN_BIT(WARNING_MESSAGE)}};

static const Column outcome_columns[] = {
    [OUTCOME_TIME] = {"time", COLUMN_TIME, "ns", "When the command ended"},
    [OUTCOME_EXIT_STATUS] = {"exit_status", COLUMN_I32, "", "Its status; 128 + N for signal N"},
    [OUTCOME_SIGNAL] = {"signal", COLUMN_I32, "", "The signal that ended it, or 0"},
    [OUTCOME_WALL] = {"wall", COLUMN_DURATION, "ns", "How long it ran"},
    [OUTCOME_USER] = {"user", COLUMN_DURATION, "ns", "User time by rusage, children included"},
    [OUTCOME_SYSTEM] = {"system", COLUMN_DURATION, "ns", "System time, likewise"},
};
const Table outcome_table = {"kymo_outcome", "How the command ended", WITH_COUNT(outcome_columns),
                             .ignores_pause = true};

const TableSet run_table_set = {TABLES(&settings_table, &process_events_table, &thread_events_table,
                                       &losses_table, &warnings_table, &outcome_table)};
