/* One row for each process and each thread, derived from the events of their lives. */
#pragma once

#include "query/scan/derived.h"

enum {
    PROCESS_START,
    PROCESS_ID,
    PROCESS_END,
    PROCESS_PID,
    PROCESS_PARENT,
    PROCESS_NAME,
    PROCESS_COMMAND,
};
extern const Table processes_table;
extern const DerivedTable derived_processes;

enum { THREAD_START, THREAD_ID, THREAD_END, THREAD_PROCESS, THREAD_TID, THREAD_NAME };
extern const Table threads_table;
extern const DerivedTable derived_threads;
