/* Reads the kernel's running totals for one process. */
#pragma once

#include "record/session/task_files.h"
#include "tables/resources.h"

#include <sys/resource.h>

/* By the columns of the table of resources, but since the process began. */
typedef struct Usage {
    uint64_t values[RESOURCE_COLUMN_COUNT];
} Usage;

typedef struct ResourceReader {
    pid_t pid;
    bool had_threads;  /* more than one, at any time */
    bool had_children; /* that it waited for */
    TaskFile stat;
    TaskFile status;
    TaskFile leader_io;
    TaskFile io;
} ResourceReader;

/* The files of I/O can be read after a process's end only if they were opened before. */
void resource_reader_open(ResourceReader *reader, pid_t pid);
void resource_reader_close(ResourceReader *reader);

/* Brings all but the switches and threads up to date. Unless it `is_thorough`, it reads no more
 * than the CPU time of a process that has not run. Returns false if the process is gone. */
bool resource_reader_read(ResourceReader *reader, Usage *usage, bool is_thorough);

/* Adds the totals of a process that has ended, with those of its children. */
void resource_reader_add_tree(ResourceReader *reader, const struct rusage *totals, Usage *usage);

/* Raises the CPU time to `cpu_ns`, with as much of the rise in the system as `system_ns` allows. */
void usage_raise_cpu(Usage *usage, uint64_t cpu_ns, uint64_t system_ns);
