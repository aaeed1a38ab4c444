#ifdef ROWS_OPTION_FIELDS
bool traces_locks;
uint64_t lock_threshold_ns;
bool traces_io;
#endif
#ifdef ROWS_RECORD_OPTION_DECLS
static bool parse_all(const Option *option, const char *text, GError **error)
{
    (void)text;
    (void)error;
    RecordOptions *all = option->target;
    all->heap_interval_bytes = MAX(all->heap_interval_bytes, 1);
    all->traces_locks = true;
    all->traces_io = true;
    all->traces_openmp = true;
    all->traces_gc = true;
    return true;
}
#endif
#ifdef ROWS_SUMMARY
print_top(&screen, recording, "locks", "cpu");
print_top(&screen, recording, "io", "cpu");
#endif
#ifdef ROWS_RECORD_OPTIONS
{"locks", 0, NULL, "Record waits on locks and conditions, and who held each lock", parse_flag, &settings.traces_locks},
{"lock-threshold", 0, "TIME", "As --locks, but drop waits shorter than TIME, such as 100us", parse_duration, &settings.lock_threshold_ns},
{"io", 0, NULL, "Record each call on files, pipes and sockets", parse_flag, &settings.traces_io},
{"all", 0, NULL, "The same as --heap --locks --io --openmp --gc", parse_all, &settings},
#endif
#ifdef ROWS_CHANNEL_SETTINGS
bool traces_locks;
bool traces_io;
#endif
#ifdef ROWS_RECORD_KINDS
RECORD_LOCK_FIRST_USE,
RECORD_LOCK_CLASS, /* the signature of a Java monitor's class follows */
RECORD_LOCK_WAIT,
RECORD_LOCK_WAIT_END,
RECORD_LOCK_TAKEN, /* these two are sent only while another thread waits */
RECORD_LOCK_RELEASE,

RECORD_IO_DESCRIPTOR,
RECORD_IO_CALL,
RECORD_IO_NO_STDIO,
#endif
#ifdef ROWS_RUNTIME_HANDLER_DECLS
#include "record/io_tracer.h"
#include "record/lock_tracer.h"
#endif
#ifdef ROWS_RUNTIME_HANDLERS
&lock_tracer_handler,
&io_tracer_handler,
#endif
#ifdef ROWS_METRIC_DECLS
#include "format/tables_io.h"
#include "format/tables_locks.h"

#define NEEDS_LOCKS "record it with --locks"
#define NEEDS_IO "record it with --io"
enum { IF_FALSE = 1 << false, IF_TRUE = 1 << true };
#endif
#ifdef ROWS_METRICS
{"lock_wait", "Time spent waiting for locks", "ns", NEEDS_LOCKS, {{&lock_waits_table, "stack", "duration", "contended", IF_TRUE}}},
{"lock_count", "Waits for locks", "", NEEDS_LOCKS, {{&lock_waits_table, "stack", NULL, "contended", IF_TRUE}}},
{"lock_blame", "Time that holders of locks made others wait", "ns", NEEDS_LOCKS, {{&lock_blames_table, "holder_stack", "duration"}}},
{"cond_wait", "Time spent waiting for conditions, barriers and joins", "ns", NEEDS_LOCKS, {{&lock_waits_table, "stack", "duration", "contended", IF_FALSE}}},
{"io_time", "Time in I/O calls", "ns", NEEDS_IO, {{&io_calls_table, "stack", "duration"}}},
{"io_calls", "I/O calls", "", NEEDS_IO, {{&io_calls_table, "stack", NULL, "counted", IF_TRUE}}},
{"io_errors", "Failed I/O calls", "", NEEDS_IO, {{&io_calls_table, "stack", NULL, "failed", IF_TRUE}}},
{"read_bytes", "Bytes read", "bytes", NEEDS_IO, {{&io_calls_table, "stack", "read_bytes"}}},
{"write_bytes", "Bytes written", "bytes", NEEDS_IO, {{&io_calls_table, "stack", "write_bytes"}}},
#endif
#ifdef ROWS_VIEW_DECLS
#include "format/tables_io.h"
#include "format/tables_locks.h"
#include "views/io.h"
#include "views/locks.h"
#endif
#ifdef ROWS_VIEWS
{"locks", "the waits on each lock, with its heaviest waiter and holder", build_locks_view, .table = &lock_waits_table, .remedy = "record it with --locks"},
{"io", "bytes, calls and time by file; also --by opening, size, slowest or error", build_io_view, .table = &io_calls_table, .remedy = "record it with --io", .groupings = io_groupings},
#endif
