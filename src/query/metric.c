/* The list of metrics. */
#include "query/metric.h"

#include "query/scan/derived_heap.h"
#include "tables/cpu.h"
#include "tables/gc.h"
#include "tables/heap.h"
#include "tables/io.h"
#include "tables/locks.h"
#include "tables/openmp.h"
#include "tables/waits.h"
#include "util/failure.h"

#define NEEDS_HEAP "record it with --heap"
#define NEEDS_LOCKS "record it with --locks"
#define NEEDS_IO "record it with --io"
#define NEEDS_GC "record it with --gc"
#define NEEDS_OPENMP "record it with --openmp"

enum { IF_FALSE = 1 << false, IF_TRUE = 1 << true };

const Metric all_metrics[] = {
    {"cpu", "CPU time", "ns", "record it without --no-cpu", {{&samples_table, "stack", "weight"}}},
    {"alloc_count",
     "Allocations",
     "",
     NEEDS_HEAP,
     {{&heap_blocks_table, "stack", "count"}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"alloc_bytes",
     "Allocated bytes",
     "bytes",
     NEEDS_HEAP,
     {{&heap_blocks_table, "stack", "bytes"}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"leak_count",
     "Blocks never freed",
     "",
     NEEDS_HEAP,
     {{&heap_blocks_table, "stack", "count", "fate", 1 << FATE_LEAKED}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"leak_bytes",
     "Bytes never freed",
     "bytes",
     NEEDS_HEAP,
     {{&heap_blocks_table, "stack", "bytes", "fate", 1 << FATE_LEAKED}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"peak_bytes",
     "Bytes live at the peak",
     "bytes",
     NEEDS_HEAP,
     {{&heap_peak_table, "stack", "bytes"}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"temp_count",
     "Temporary blocks",
     "",
     NEEDS_HEAP,
     {{&heap_blocks_table, "stack", "count", "fate", 1 << FATE_TEMPORARY}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"mmap_bytes", "Mapped bytes", "bytes", NEEDS_HEAP, {{&mappings_table, "stack", "size"}}},

    {"wait",
     "Time blocked or runnable",
     "ns",
     "record it again",
     {{&waits_table, "stack", "duration"}}},
    {"wall",
     "Wall time of all threads",
     "ns",
     "record it again, without --no-cpu",
     {{&samples_table, "stack", "weight"}, {&waits_table, "stack", "duration"}}},

    {"lock_wait",
     "Time spent waiting for locks",
     "ns",
     NEEDS_LOCKS,
     {{&lock_waits_table, "stack", "duration", "contended", IF_TRUE}}},
    {"lock_count",
     "Waits for locks",
     "",
     NEEDS_LOCKS,
     {{&lock_waits_table, "stack", NULL, "contended", IF_TRUE}}},
    {"lock_blame",
     "Time that holders of locks made others wait",
     "ns",
     NEEDS_LOCKS,
     {{&lock_blames_table, "holder_stack", "duration"}}},
    {"cond_wait",
     "Time spent waiting for conditions, barriers and joins",
     "ns",
     NEEDS_LOCKS,
     {{&lock_waits_table, "stack", "duration", "contended", IF_FALSE}}},
    {"io_time", "Time in I/O calls", "ns", NEEDS_IO, {{&io_calls_table, "stack", "duration"}}},
    {"io_calls", "I/O calls", "", NEEDS_IO, {{&io_calls_table, "stack", NULL, "counted", IF_TRUE}}},
    {"io_errors",
     "Failed I/O calls",
     "",
     NEEDS_IO,
     {{&io_calls_table, "stack", NULL, "failed", IF_TRUE}}},
    {"read_bytes", "Bytes read", "bytes", NEEDS_IO, {{&io_calls_table, "stack", "read_bytes"}}},
    {"write_bytes",
     "Bytes written",
     "bytes",
     NEEDS_IO,
     {{&io_calls_table, "stack", "write_bytes"}}},

    {"omp_work",
     "Time spent working in OpenMP regions",
     "ns",
     NEEDS_OPENMP,
     {{&omp_work_table, "stack", "weight"}}},
    {"omp_wait",
     "Time spent waiting in OpenMP, asleep or spinning",
     "ns",
     NEEDS_OPENMP,
     {{&omp_waits_table, "stack", "duration"}}},
    {"gc_pause",
     "Time in pauses for garbage collection",
     "ns",
     NEEDS_GC,
     {{&gc_table, "stack", "duration"}}},
    {"gc_count",
     "Garbage collections",
     "",
     NEEDS_GC,
     {{&gc_table, "stack", NULL, "finished", IF_TRUE}}},
};

const size_t metric_count = G_N_ELEMENTS(all_metrics);

const Metric *metric_find(const char *name, GError **error)
{
    return find_named(all_metrics, metric_count, sizeof *all_metrics, "metric", name, error);
}
