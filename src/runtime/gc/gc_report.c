/* Writes the records about garbage collection. */
#include "runtime/gc/gc_report.h"

static size_t length_of(const char *text)
{
    return text ? strnlen(text, MAX_GC_TEXT_BYTES) : 0;
}

static char *put(char *out, const char *text, size_t length)
{
    out = length ? mempcpy(out, text, length) : out;
    *out = '\0';
    return out + 1;
}

static void report(RecordKind kind, GcRecord record, const char *first, const char *second)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    size_t first_length = length_of(first);
    size_t second_length = length_of(second);
    GcRecord *room =
        runtime_reserve(thread, kind, kind == RECORD_GC_BEGIN ? runtime_stack(thread) : 0,
                        sizeof record + first_length + second_length + 2);
    if (room) {
        *room = record;
        put(put((char *)(room + 1), first, first_length), second, second_length);
        runtime_commit(thread);
    }
    runtime_leave();
}

void gc_report_begin(GcRecord record, const char *collector, const char *cause)
{
    report(RECORD_GC_BEGIN, record, collector, cause);
}

void gc_report_phase(const char *name)
{
    report(RECORD_GC_PHASE, (GcRecord){0}, name, NULL);
}

void gc_report_end(GcRecord record)
{
    report(RECORD_GC_END, record, NULL, NULL);
}
