/* The tables that describe a run: settings, processes, threads, losses, warnings and outcome. */
#pragma once

#include "tables/schema.h"

enum { SETTING_NAME, SETTING_VALUE };
extern const Table settings_table;

#define TAG_SETTING_PREFIX "tag."
#define RANK_SETTING "rank"
#define RANK_COUNT_SETTING "rank_count"
#define RUN_ID_SETTING "run_id" /* shared by the files of a run that has several */

typedef enum TaskChange { TASK_START, TASK_EXEC, TASK_RENAME, TASK_END } TaskChange;

enum {
    PROCESS_EVENT_TIME,
    PROCESS_EVENT_PROCESS,
    PROCESS_EVENT_CHANGE,
    PROCESS_EVENT_PID,
    PROCESS_EVENT_PARENT,
    PROCESS_EVENT_NAME,
    PROCESS_EVENT_COMMAND,
};
extern const Table process_events_table;

enum {
    THREAD_EVENT_TIME,
    THREAD_EVENT_THREAD,
    THREAD_EVENT_CHANGE,
    THREAD_EVENT_PROCESS,
    THREAD_EVENT_TID,
    THREAD_EVENT_NAME,
};
extern const Table thread_events_table;

enum { LOSS_TIME, LOSS_SOURCE, LOSS_COUNT };
extern const Table losses_table;

enum { WARNING_TIME, WARNING_MESSAGE };
extern const Table warnings_table;

enum {
    OUTCOME_TIME,
    OUTCOME_EXIT_STATUS,
    OUTCOME_SIGNAL,
    OUTCOME_WALL,
    OUTCOME_USER,
    OUTCOME_SYSTEM,
};
extern const Table outcome_table;

/* Whether the setting's value may hold a command line, and so a secret. */
bool setting_may_quote_command(const char *name);
