#ifdef ROWS_OPTION_FIELDS
bool traces_openmp;
bool keeps_openmp_frames;
bool traces_gc;
#endif
#ifdef ROWS_SUMMARY
print_top(&screen, recording, "openmp", "cpu");
print_top(&screen, recording, "gc", "cpu");
#endif
#ifdef ROWS_RECORD_OPTIONS
{"openmp", 0, NULL, "Record OpenMP's regions, tasks and waits, and fold its runtime out of stacks", parse_flag, &settings.traces_openmp},
{"openmp-frames", 0, NULL, "As --openmp, but keep the runtime's own frames", parse_flag, &settings.keeps_openmp_frames},
{"gc", 0, NULL, "Record garbage collections, and follow the JVMs that scripts start", parse_flag, &settings.traces_gc},
#endif
#ifdef ROWS_CHANNEL_SETTINGS
bool traces_openmp;
bool traces_gc;
bool follows_java;
uint64_t java_period_ns;
#endif
#ifdef ROWS_RECORD_KINDS
/* Each has an OmpRecord. The subject is the key of the region or the task, or the OmpWaitKind. */
RECORD_OMP_REGION_BEGIN, /* the detail is the address of its block, or 0 */
RECORD_OMP_REGION_END,
RECORD_OMP_ENTER, /* the team's size, above the thread's number */
RECORD_OMP_WAIT_BEGIN,
RECORD_OMP_WAIT_END, /* 1 if the thread has passed no barrier after all */
RECORD_OMP_LOCK_WAIT, /* sent at its end, with the ticks of its start */
RECORD_OMP_TASK_CREATE, /* the address of its block, or 0 */
RECORD_OMP_TASKLOOP_CREATE, /* likewise; it starts any number of times */
RECORD_OMP_TASK_START,
RECORD_OMP_TASK_END,
RECORD_OMP_REFUSAL, /* the subject is an OmpRefusal */

RECORD_GC_BEGIN,
RECORD_GC_PHASE,
RECORD_GC_END,

RECORD_JAVA_START,
RECORD_JAVA_REFUSAL,
RECORD_JAVA_CLASS, /* its signature, and its source file */
RECORD_JAVA_METHOD,
RECORD_JAVA_CODE,
RECORD_JAVA_THREAD,
RECORD_JAVA_BLOCKING, /* with no stack, it takes back the last one */
RECORD_JAVA_SAMPLE, /* a TimerRecord, where the rest of the program is sampled by perf */
#endif
#ifdef ROWS_RUNTIME_HANDLER_DECLS
#include "record/gc_tracer.h"
#include "record/java_tracer.h"
#include "record/openmp_tracer.h"
#endif
#ifdef ROWS_RUNTIME_HANDLERS
&openmp_tracer_handler,
&gc_tracer_handler,
&gc_span_handler,
&java_tracer_handler,
#endif
#ifdef ROWS_METRIC_DECLS
#include "format/tables_gc.h"
#include "format/tables_openmp.h"

#define NEEDS_GC "record it with --gc"
#define NEEDS_OPENMP "record it with --openmp"
#endif
#ifdef ROWS_METRICS
{"omp_work", "Time spent working in OpenMP regions", "ns", NEEDS_OPENMP, {{&omp_work_table, "stack", "weight"}}},
{"omp_wait", "Time spent waiting in OpenMP, asleep or spinning", "ns", NEEDS_OPENMP, {{&omp_waits_table, "stack", "duration"}}},
{"gc_pause", "Time in pauses for garbage collection", "ns", NEEDS_GC, {{&gc_table, "stack", "duration"}}},
{"gc_count", "Garbage collections", "", NEEDS_GC, {{&gc_table, "stack", NULL, "finished", 1 << true}}},
#endif
#ifdef ROWS_VIEW_DECLS
#include "format/tables_gc.h"
#include "format/tables_openmp.h"
#include "views/gc.h"
#include "views/openmp.h"
#endif
#ifdef ROWS_VIEWS
{"openmp", "each region's work, wait and imbalance; tasks; the serial share", build_openmp_view, .table = &omp_regions_table, .remedy = "record it with --openmp"},
{"gc", "pauses for garbage collection by collector, cause and phase; the longest", build_gc_view, .table = &gc_table, .remedy = "record it with --gc"},
#endif
