/* Declares the tables of processes and threads. */
#include "tables/tasks.h"

#include "tables/built_in.h"

static const Column process_columns[] = {
    [PROCESS_START] = {"start", COLUMN_TIME, "ns", "When it began"},
    [PROCESS_ID] = {"id", COLUMN_U32, "", "Id of the process; exec makes a new one"},
    [PROCESS_END] = {"end", COLUMN_TIME, "ns", "When it ended, or else the recording did"},
    [PROCESS_PID] = {"pid", COLUMN_U32, "", "The kernel's process id"},
    [PROCESS_PARENT] = {"parent", COLUMN_U32, "", "Id of the process it came from, or 0"},
    [PROCESS_NAME] = {"name", COLUMN_STRING, "", "Name of the program"},
    [PROCESS_COMMAND] = {"command", COLUMN_STRING, "", "Its command line, if known"},
};
const Table processes_table = {"kymo_processes", "Processes", WITH_COUNT(process_columns)};

static const Column thread_columns[] = {
    [THREAD_START] = {"start", COLUMN_TIME, "ns", "When it began"},
    [THREAD_ID] = {"id", COLUMN_U32, "", "Id of the thread"},
    [THREAD_END] = {"end", COLUMN_TIME, "ns", "When it ended, or else the recording did"},
    [THREAD_PROCESS] = {"process", COLUMN_U32, "", "Id of its process"},
    [THREAD_TID] = {"tid", COLUMN_U32, "", "The kernel's thread id"},
    [THREAD_NAME] = {"name", COLUMN_STRING, "", "Its last name"},
};
const Table threads_table = {"kymo_threads", "Threads", WITH_COUNT(thread_columns)};

const TableSet tasks_table_set = {TABLES(&processes_table, &threads_table)};
