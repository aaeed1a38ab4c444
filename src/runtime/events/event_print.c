/* Prints events on standard output as they happen, for KYMO_OUTPUT=-. */
#include "base/system_call.h"
#include "runtime/events/events.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { LINE_BYTES = PIPE_BUF, NUMBER_BYTES = 160 };

/* One write takes it, so the lines of threads do not mix unless they are longer than this. */
typedef struct Line {
    int saved_errno;
    size_t length;
    char text[LINE_BYTES];
} Line;

static void write_out(Line *line)
{
    for (size_t done = 0; done < line->length;) {
        long written =
            system_call(SYS_write, STDOUT_FILENO, line->text + done, line->length - done);
        if (written < 0 && written != -EINTR)
            break;
        done += written < 0 ? 0 : (size_t)written;
    }
    line->length = 0;
}

/* For short text only. */
static __attribute__((format(printf, 2, 3))) void add(Line *line, const char *format, ...)
{
    if (line->length > LINE_BYTES - NUMBER_BYTES)
        write_out(line);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line->text + line->length, NUMBER_BYTES, format, arguments);
    va_end(arguments);
    line->length += length < NUMBER_BYTES ? (size_t)length : NUMBER_BYTES - 1;
}

static void add_quoted(Line *line, const char *text)
{
    char cut[MAX_EVENT_TEXT_BYTES + 1];
    put_text(cut, text, MAX_EVENT_TEXT_BYTES);
    add(line, "\"");
    for (const uint8_t *at = (const uint8_t *)cut; *at; at++) {
        bool is_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (is_c1_control)
            add(line, "\\u%04x", *++at);
        else if (*at < ' ' || *at == 0x7f)
            add(line, "\\x%02x", *at);
        else
            add(line, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    add(line, "\"");
}

static void begin_line(Line *line, const char *name)
{
    line->saved_errno = errno;
    line->length = 0;
    uint64_t time = clock_now_ns();
    add(line, "%llu.%09llu %ld %s", time / NS_PER_SECOND, time % NS_PER_SECOND,
        system_call(SYS_gettid), name);
}

static void end_line(Line *line)
{
    add(line, "\n");
    write_out(line);
    errno = line->saved_errno;
}

static void add_real(Line *line, uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    add(line, "%.15g", real);
}

static void add_value(Line *line, const KymoType *type, uint64_t value)
{
    if (type->code == KYMO_CODE_BOOL_)
        add(line, "%s", value ? "true" : "false");
    else if (type->code == KYMO_CODE_I32_ || type->code == KYMO_CODE_I64_)
        add(line, "%" PRId64, (int64_t)value);
    else if (type->code == KYMO_CODE_F64_)
        add_real(line, value);
    else if (type->code == KYMO_CODE_STRING_)
        add_quoted(line, (const char *)value);
    else if (type->code == KYMO_CODE_INTERNED_)
        add_quoted(line, value ? ((const KymoString *)value)->text : NULL);
    else if (type->code == KYMO_CODE_ADDRESS_)
        add(line, "0x%" PRIx64, value);
    else if (value < type->state_count)
        add(line, "%s", type->states[value].name);
    else
        add(line, "%" PRIu64, value);
}

void print_event(KymoEvent *event, const uint64_t *values)
{
    if (event_link.is_paused)
        return;
    Line line;
    begin_line(&line, event->name);
    for (size_t i = 0; i < event->field_count; i++) {
        add(&line, " %s=", event->fields[i].name);
        add_value(&line, event->fields[i].type, values[i]);
    }
    end_line(&line);
}

void print_note(RecordKind kind, uint64_t number, const char *text, const void *data)
{
    static const char *const names[RECORD_KIND_COUNT] = {
        [RECORD_MARK] = "mark",         [RECORD_ZONE_BEGIN] = "zone_begin",
        [RECORD_ZONE_END] = "zone_end", [RECORD_COUNTER] = "counter",
        [RECORD_LABEL] = "label",       [RECORD_USAGE] = "resources",
        [RECORD_GC_BEGIN] = "gc_begin", [RECORD_GC_PHASE] = "gc_phase",
        [RECORD_GC_END] = "gc_end",
    };
    if (!names[kind] || event_link.is_paused)
        return;
    Line line;
    begin_line(&line, names[kind]);
    if (kind != RECORD_ZONE_END && kind != RECORD_GC_END) {
        add(&line, " name=");
        add_quoted(&line, text);
    }
    const UsageData *usage = data;
    if (kind == RECORD_COUNTER) {
        add(&line, " value=");
        add_real(&line, number);
    } else if (kind == RECORD_LABEL) {
        add(&line, " address=0x%" PRIx64, number);
    } else if (kind == RECORD_USAGE) {
        add(&line,
            " user=%" PRIu64 " system=%" PRIu64 " peak_memory=%" PRIu64 " faults=%" PRIu64
            " switches=%" PRIu64,
            usage->user_ns, usage->system_ns, usage->peak_bytes, usage->faults, usage->switches);
    } else if (kind == RECORD_GC_BEGIN || kind == RECORD_GC_END) {
        add(&line, " heap_bytes=%" PRId64, ((const KymoCollection *)data)->heap_bytes);
    } else if (kind != RECORD_MARK && kind != RECORD_GC_PHASE) {
        add(&line, " depth=%" PRIu64, number - 1);
    }
    end_line(&line);
}
