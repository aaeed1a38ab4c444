/* Bytes, calls and time of I/O: in all, in groups, by size, and of the slowest calls. */
#pragma once

#include "analysis/call_site.h"
#include "analysis/size_class.h"
#include "query/query.h"

typedef enum IoGrouping { IO_BY_FILE, IO_BY_OPENING, IO_BY_ERROR, IO_UNGROUPED } IoGrouping;

/* Its text lives as long as the sums and the recordings. */
typedef struct IoSum {
    const char *file;
    const char *file_system;
    const char *call; /* these four are of its first call */
    const char *site;
    const char *error;
    int64_t fd;
    uint64_t time_ns;
    uint64_t calls;
    uint64_t errors;
    uint64_t read_bytes;
    uint64_t write_bytes;
} IoSum;

typedef struct IoSums {
    IoSum whole; /* it and the sizes have no text */
    IoSum sizes[SIZE_CLASSES];
    GArray *groups;  /* of IoSum */
    GArray *slowest; /* of IoSum, each a single call: at most 100, the slowest first */
    CallSites *sites;
} IoSums;

IoSums *io_sums_new(const Query *query, IoGrouping grouping);
void io_sums_free(IoSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IoSums, io_sums_free)

/* The bytes read and written in a whole recording. */
typedef struct IoCoverage {
    uint64_t traced_bytes;
    uint64_t counted_bytes; /* by the kernel */
    bool has_gap;           /* much of it went through calls that are not traced */
} IoCoverage;

IoCoverage io_coverage_of(Recording *recording);
