/* perf's side-band records: those of tasks, mappings and losses. Text points into the record. */
#pragma once

#include "perf/record.h"

enum { PERF_BUILD_ID_BYTES = 20 };

typedef struct PerfTask {
    pid_t pid;
    pid_t tid;
    pid_t parent_pid; /* these two are in a fork or an exit */
    pid_t parent_tid;
    const char *name; /* in a PERF_RECORD_COMM */
} PerfTask;

typedef struct PerfMapping {
    pid_t pid;
    pid_t tid;
    uint64_t start;
    uint64_t size;
    uint64_t file_offset;
    uint64_t inode;                             /* or 0 */
    char build_id[2 * PERF_BUILD_ID_BYTES + 1]; /* in hex, or "" */
    const char *path;
} PerfMapping;

/* Each returns false if the record is of another type, or too short. */
bool perf_task_read(const PerfRecord *record, PerfTask *task);
bool perf_mapping_read(const PerfRecord *record, PerfMapping *mapping);

/* Returns the count in a PERF_RECORD_LOST or a PERF_RECORD_LOST_SAMPLES. */
uint64_t perf_lost_count(const PerfRecord *record);
