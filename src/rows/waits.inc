#ifdef ROWS_OPTION_FIELDS
#endif
#ifdef ROWS_RECORD_OPTION_DECLS
#endif
#ifdef ROWS_RECORD_OPTIONS
#endif
#ifdef ROWS_SOURCE_DECLS
#endif
#ifdef ROWS_SOURCES
#endif
#ifdef ROWS_METRIC_DECLS
#include "format/tables_waits.h"
#endif
#ifdef ROWS_METRICS
    {"wait", "Time blocked or runnable", "ns", "record it again", {{&waits_table, "stack", "duration"}}},
    {"wall", "Wall time of all threads", "ns", "record it again, without --no-cpu",
     {{&samples_table, "stack", "weight"}, {&waits_table, "stack", "duration"}}},
#endif
#ifdef ROWS_DERIVED_DECLS
#endif
#ifdef ROWS_DERIVED
#endif
#ifdef ROWS_VIEW_DECLS
#include "format/tables_resources.h"
#include "format/tables_run.h"
#include "views/wait_views.h"
#endif
#ifdef ROWS_VIEWS
    {"states", "each thread's time running, runnable and blocked", build_states_view, .metric = "wall"},
    {"waits", "where threads waited and for what, with idle workers last", build_waits_view,
     .metric = "wait"},
    {"resources", "CPU time, memory, faults and I/O of each process, or --by interval",
     build_resources_view, .table = &resources_table, .remedy = "record it again",
     .groupings = resource_groupings},
    {"counters", "each function's counts, and its instructions a cycle", build_counters_view,
     .table = &settings_table, .remedy = "record it with --counters"},
#endif
#ifdef ROWS_SUMMARY_DECLS
#endif
#ifdef ROWS_SUMMARY
#endif
