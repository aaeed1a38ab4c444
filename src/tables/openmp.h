/* The tables of OpenMP's regions, threads, tasks, waits and work. */
#pragma once

#include "tables/schema.h"

/* Each of the tables begins with these. In that of work, the duration is named "weight". */
enum { OMP_TIME, OMP_DURATION, OMP_PROCESS, OMP_THREAD, OMP_STACK, OMP_REGION };

enum {
    OMP_REGION_PARENT = OMP_REGION + 1,
    OMP_REGION_LEVEL,
    OMP_REGION_TEAM_SIZE,
    OMP_REGION_BODY,
    OMP_REGION_WORK,
    OMP_REGION_WAIT,
    OMP_REGION_SLOWEST,
    OMP_REGION_SAVING,
};
extern const Table omp_regions_table;

enum {
    OMP_MEMBER_NUMBER = OMP_REGION + 1,
    OMP_MEMBER_DONE,
    OMP_MEMBER_WORK,
    OMP_MEMBER_WAIT,
    OMP_MEMBER_BODY
};
extern const Table omp_threads_table;

enum {
    OMP_TASK_ID = OMP_REGION + 1,
    OMP_TASK_PARENT,
    OMP_TASK_CREATOR,
    OMP_TASK_DELAY,
    OMP_TASK_BODY,
    OMP_TASK_WORK,
    OMP_TASK_WAIT,
};
extern const Table omp_tasks_table;

enum { OMP_WAIT_KIND = OMP_REGION + 1 }; /* its states follow OmpWaitKind */
extern const Table omp_waits_table;

extern const Table omp_work_table;

#define NAME_OMP_RUNTIME "[omp runtime]"
#define NAME_OMP_IDLE "[omp idle]"
