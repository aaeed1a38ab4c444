#ifdef ROWS_OPTION_FIELDS
const char *event_kinds;      /* as the user listed them, or NULL */
struct EventHost *event_host; /* NULL unless the program started the recorder */
#endif
#ifdef ROWS_RECORD_OPTIONS
{"events", 0, "KINDS", "Record only these kinds of the program's own events; -KIND leaves one out", parse_text, &settings.event_kinds},
#endif
#ifdef ROWS_RECORD_KINDS
RECORD_EVENT,
RECORD_EVENT_PART,
RECORD_ZONE_BEGIN,
RECORD_ZONE_END,
RECORD_MARK,
RECORD_COUNTER,
RECORD_LABEL,
RECORD_USAGE,
RECORD_STRING,
RECORD_REQUEST,
RECORD_WARNING,
RECORD_CODE_LINES,
RECORD_CODE_FILE,
RECORD_CODE_NAME,
RECORD_CODE_END,
#endif
#ifdef ROWS_RUNTIME_HANDLER_DECLS
#include "record/event_tracer.h"
#endif
#ifdef ROWS_RUNTIME_HANDLERS
&event_tracer_handler,
#endif
#ifdef ROWS_VIEW_DECLS
#include "format/tables_events.h"
#include "views/events.h"
#include "views/pipeline.h"
#endif
#ifdef ROWS_VIEWS
{"events", "the program's own events, in order of time", build_events_view, .table = &marks_table, .remedy = EVENTS_REMEDY, .options = TAKES_TABLE},
{"zones", "the count, total, own time and percentiles of each of the program's zones", build_zones_view, .table = &zones_table, .remedy = EVENTS_REMEDY},
{"pipeline", "the rate, smoothness, waits and latency of each stream, and the bottleneck; also --by stage", build_pipeline_view, .table = &transfers_table, .remedy = PIPELINE_REMEDY, .groupings = pipeline_groupings, .options = TAKES_INTERVAL},
{"marks", "the moments that the program named", build_marks_view, .table = &marks_table, .remedy = EVENTS_REMEDY},
#endif
#ifdef ROWS_VERB_DECLS
extern const Verb watch_verb;
#endif
#ifdef ROWS_VERBS
&watch_verb,
#endif
