/* The processes and threads of a perf.data file, and their mappings. */
#pragma once

#include "import/kernel_names.h"
#include "import/perf_file.h"

typedef struct PastProcess {
    uint32_t id;
    uint32_t pid;
    uint32_t parent_id;
    uint32_t name; /* a string id */
    uint32_t live_threads;
    AddressSpace *space;
} PastProcess;

typedef struct PastThread {
    uint32_t id;
    uint32_t tid;
    uint32_t name;
    bool has_ended;
    PastProcess *process;
    ThreadStacks *stacks;
} PastThread;

typedef struct PastTasks {
    Import *import;
    PerfFile *file;
    KernelNames *kernel;
    GPtrArray *all_processes;
    GHashTable *processes; /* the latest of each pid */
    GHashTable *threads;   /* the latest of each tid, since samples may follow an exit */
    uint32_t thread_count;
} PastTasks;

void past_tasks_init(PastTasks *tasks, Import *import, PerfFile *file, KernelNames *kernel);
void past_tasks_clear(PastTasks *tasks);

/* Takes in a thread whose start was missed. It is valid until the next call. */
PastThread *past_tasks_get(PastTasks *tasks, uint32_t pid, uint32_t tid, uint64_t time);

/* Takes a record of a mapping, name, fork or exit, and passes over any other. */
void past_tasks_apply(PastTasks *tasks, const PerfRecord *record, uint64_t time);
