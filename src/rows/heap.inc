#ifdef ROWS_OPTION_FIELDS
bool omits_cpu;
int heap_interval_bytes; /* 0: no heap; 1: every block */
#endif
#ifdef ROWS_RECORD_OPTION_DECLS
#include "cli/heap_option.h"
#endif
#ifdef ROWS_RECORD_OPTIONS
{"no-cpu", 0, NULL, "Take no samples of CPU time", parse_flag, &settings.omits_cpu},
{"heap", 0, "BYTES", "Trace every allocation and free; with BYTES, sample once in so many", parse_heap_interval,
 &settings.heap_interval_bytes, 1, MAX_HEAP_INTERVAL_BYTES, .value_is_optional = true},
#endif
#ifdef ROWS_SOURCE_DECLS
#include "record/runtime_link.h"
#endif
#ifdef ROWS_SOURCES
&runtime_link_source,
#endif
#ifdef ROWS_METRIC_DECLS
#include "format/tables_heap.h"
#include "query/derived_heap.h"
#define HEAP_REMEDY "record it with --heap"
#endif
#ifdef ROWS_METRICS
{"alloc_count", "Allocations", "", HEAP_REMEDY, {{&heap_blocks_table, "stack", "count"}}, .sampled_by = HEAP_INTERVAL_SETTING},
{"alloc_bytes", "Allocated bytes", "bytes", HEAP_REMEDY, {{&heap_blocks_table, "stack", "bytes"}}, .sampled_by = HEAP_INTERVAL_SETTING},
{"leak_count", "Blocks never freed", "", HEAP_REMEDY, {{&heap_blocks_table, "stack", "count", "fate", 1 << FATE_LEAKED}}, .sampled_by = HEAP_INTERVAL_SETTING},
{"leak_bytes", "Bytes never freed", "bytes", HEAP_REMEDY, {{&heap_blocks_table, "stack", "bytes", "fate", 1 << FATE_LEAKED}}, .sampled_by = HEAP_INTERVAL_SETTING},
{"peak_bytes", "Bytes live at the peak", "bytes", HEAP_REMEDY, {{&heap_peak_table, "stack", "bytes"}}, .sampled_by = HEAP_INTERVAL_SETTING},
{"temp_count", "Temporary blocks", "", HEAP_REMEDY, {{&heap_blocks_table, "stack", "count", "fate", 1 << FATE_TEMPORARY}}, .sampled_by = HEAP_INTERVAL_SETTING},
{"mmap_bytes", "Mapped bytes", "bytes", HEAP_REMEDY, {{&mappings_table, "stack", "size"}}},
#endif
#ifdef ROWS_DERIVED_DECLS
#include "query/derived_heap.h"
#endif
#ifdef ROWS_DERIVED
&derived_heap_blocks,
&derived_heap_peak,
&derived_heap_sizes,
&derived_mappings,
#endif
#ifdef ROWS_VIEW_DECLS
#include "format/tables_heap.h"
#include "views/heap.h"
#endif
#ifdef ROWS_VIEWS
{"heap", "totals, the peak, size over time, sizes of blocks and who allocates them", build_heap_view, .is_tree = true, .table = &heap_events_table, .remedy = "record it with --heap"},
#endif
#ifdef ROWS_SUMMARY_DECLS
#include "ui/heap_summary.h"
#endif
#ifdef ROWS_SUMMARY
print_heap_summary(&screen, recording);
#endif
#ifdef ROWS_RUNTIME_HANDLER_DECLS
#include "record/heap_tracer.h"
#endif
#ifdef ROWS_RUNTIME_HANDLERS
&heap_tracer_handler,
#endif
