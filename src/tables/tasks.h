/* The tables that readers derive from the lives of processes and threads, with a row for each. */
#pragma once

#include "tables/schema.h"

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

enum { THREAD_START, THREAD_ID, THREAD_END, THREAD_PROCESS, THREAD_TID, THREAD_NAME };
extern const Table threads_table;
