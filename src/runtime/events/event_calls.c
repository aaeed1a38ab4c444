/* The functions of kymo.h: zones, marks, counters, labels, strings, code and control. */
#include "base/system_call.h"
#include "runtime/events/events.h"
#include "runtime/gc/gc_report.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { STRING_BUCKETS = 4096, LINES_IN_RECORD = 512 };

static KymoString *strings[STRING_BUCKETS];

static __thread uint32_t zone_depth;
static __thread uint32_t sent_depth; /* the recorder knows of no open zone deeper than this */

/* `gate` keeps the result of the look-up. */
static bool is_on(char **gate, const char *kind)
{
    if (!__atomic_load_n(gate, __ATOMIC_ACQUIRE))
        __atomic_store_n(gate, kind_gate(kind), __ATOMIC_RELEASE);
    return __atomic_load_n(*gate, __ATOMIC_RELAXED);
}

static void begin_zone(const char *name)
{
    static char *gate;
    uint32_t depth = ++zone_depth;
    if (!is_on(&gate, "zones"))
        return;
    sent_depth = depth;
    send_note(RECORD_ZONE_BEGIN, depth, name, NULL, 0);
}

static void end_zone(void)
{
    uint32_t depth = zone_depth;
    if (!depth)
        return;
    if (sent_depth >= depth) {
        send_note(RECORD_ZONE_END, depth, NULL, NULL, 0);
        sent_depth = depth - 1;
    }
    zone_depth = depth - 1;
}

Hiding hiding_begin(void)
{
    Hiding hiding = {errno, runtime_local.is_inside};
    __atomic_store_n(&runtime_local.is_inside, true, __ATOMIC_SEQ_CST);
    return hiding;
}

void hiding_end(Hiding hiding)
{
    __atomic_store_n(&runtime_local.is_inside, hiding.was_inside, __ATOMIC_SEQ_CST);
    errno = hiding.saved_errno;
}

void *allocate_hidden(size_t size)
{
    Hiding hiding = hiding_begin();
    void *volatile memory = malloc(size);
    hiding_end(hiding);
    return memory;
}

static const KymoString *intern(const char *text)
{
    uint64_t hash = hash_text(0, text);
    KymoString **bucket = &strings[hash / 2 % STRING_BUCKETS];
    KymoString *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    for (const KymoString *known = first; known; known = known->next)
        if (known->hash == hash)
            return known;
    KymoString *string = allocate_hidden(sizeof *string + strnlen(text, MAX_EVENT_TEXT_BYTES) + 1);
    if (!string)
        return NULL;
    *string = (KymoString){hash, first};
    put_text(string->text, text, MAX_EVENT_TEXT_BYTES);
    send_note(RECORD_STRING, hash, text, NULL, 0);
    while (!__atomic_compare_exchange_n(bucket, &string->next, string, false, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE))
        continue;
    return string;
}

UsageData usage_so_far(void)
{
    struct rusage usage = {0};
    system_call(SYS_getrusage, RUSAGE_SELF, &usage);
    return (UsageData){timeval_ns(usage.ru_utime), timeval_ns(usage.ru_stime),
                       (uint64_t)usage.ru_maxrss << 10,
                       (uint64_t)(usage.ru_minflt + usage.ru_majflt),
                       (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw)};
}

static void sample_resources(const char *name)
{
    UsageData usage = usage_so_far();
    send_note(RECORD_USAGE, 0, name, &usage, sizeof usage);
}

static void set_paused(bool is_paused)
{
    event_link.is_paused = is_paused;
    send_request(is_paused ? REQUEST_PAUSE : REQUEST_RESUME);
    /* The change is made between two drains, and this is answered in the second. */
    send_request(REQUEST_ANSWER);
}

/* The lines go first, so that the function is whole when the recorder learns of it. */
static void register_code(const KymoCode *code)
{
    uint64_t start = (uintptr_t)code->start;
    size_t total = code->lines ? code->line_count : 0;
    for (size_t done = 0; done < total; done += LINES_IN_RECORD) {
        size_t count = total - done < LINES_IN_RECORD ? total - done : LINES_IN_RECORD;
        send_note(RECORD_CODE_LINES, count, NULL, code->lines + done, count * sizeof(KymoLine));
    }
    send_note(RECORD_CODE_FILE, 0, code->file, NULL, 0);
    send_note(RECORD_CODE_NAME, start, code->name, &(uint64_t){code->size}, sizeof(uint64_t));
}

/* Samples are read before the rings, so new code must not run here until the recorder knows. */
static void retire_code(uint64_t start)
{
    send_note(RECORD_CODE_END, start, NULL, NULL, 0);
    send_request(REQUEST_ANSWER);
}

static void report_collection(int call, const char *text, const KymoCollection *collection)
{
    if (!event_link.beacon) {
        RecordKind kind = RECORD_GC_BEGIN + (call - KYMO_CALL_GC_BEGIN_);
        print_note(kind, 0, text, collection);
    } else if (call == KYMO_CALL_GC_PHASE_) {
        gc_report_phase(text);
    } else if (call == KYMO_CALL_GC_END_) {
        gc_report_end((GcRecord){0, collection->heap_bytes});
    } else {
        gc_report_begin((GcRecord){0, collection->heap_bytes, collection->generation}, text,
                        collection->cause);
    }
}

const void *event_call(int call, const char *text, const void *data, uint64_t number)
{
    static char *marks;
    static char *counters;
    if (call == KYMO_CALL_ZONE_BEGIN_)
        begin_zone(text);
    else if (call == KYMO_CALL_ZONE_END_)
        end_zone();
    else if (call == KYMO_CALL_MARK_ && is_on(&marks, "marks"))
        send_note(RECORD_MARK, 0, text, NULL, 0);
    else if (call == KYMO_CALL_COUNTER_ && is_on(&counters, "counters"))
        send_note(RECORD_COUNTER, number, text, NULL, 0);
    else if (call == KYMO_CALL_REPORT_ && data)
        component_report(number, data);
    else if (call == KYMO_CALL_OPEN_COMPONENT_ && data)
        return component_open(text, ((const KymoReport *)data)->text,
                              ((const KymoReport *)data)->other_text);
    else if (call == KYMO_CALL_LABEL_)
        send_note(RECORD_LABEL, number, text, NULL, 0);
    else if (call == KYMO_CALL_INTERN_ && text)
        return intern(text);
    else if (call == KYMO_CALL_SWITCH_ && text)
        __atomic_store_n(kind_gate(text), number != 0, __ATOMIC_RELAXED);
    else if (call == KYMO_CALL_PAUSE_)
        set_paused(number);
    else if (call == KYMO_CALL_FLUSH_)
        send_request(REQUEST_FLUSH);
    else if (call == KYMO_CALL_DUMP_)
        send_request(REQUEST_DUMP);
    else if (call >= KYMO_CALL_GC_BEGIN_ && call <= KYMO_CALL_GC_END_)
        report_collection(call, text, data);
    else if (call == KYMO_CALL_RESOURCES_)
        sample_resources(text);
    else if (call == KYMO_CALL_REGISTER_CODE_ && data)
        register_code(data);
    else if (call == KYMO_CALL_RETIRE_CODE_)
        retire_code(number);
    return NULL;
}
