/* Puts a program's events in its thread's ring. All of it is async-signal-safe. */
#include "base/system_call.h"
#include "runtime/events/events.h"
#include "runtime/threads.h"

#include <signal.h>
#include <unistd.h>

enum { ANSWER_POLL_NS = 100000, UTF8_TAIL_MASK = 0xc0, UTF8_TAIL = 0x80, MAX_UTF8_TAILS = 3 };

static bool count_loss(void)
{
    __atomic_fetch_add(&event_link.beacon->lost_events, 1, __ATOMIC_RELAXED);
    return false;
}

static bool set_signal_mask(const uint64_t *mask, uint64_t *old)
{
    return system_call(SYS_rt_sigprocmask, SIG_SETMASK, mask, old, sizeof *mask) == 0;
}

/* A record may be half written in the thread's usual ring. The timer's ring is free, since its
 * handler blocks all signals, and stays so while this does too. */
static bool begin_nested_turn(Turn *turn)
{
    RuntimeThread *thread = runtime_local.thread;
    if (!runtime.channel || !thread || !thread->is_ready ||
        !set_signal_mask(&(uint64_t){UINT64_MAX}, &turn->signal_mask))
        return count_loss();
    turn->sender = &thread->signals;
    if (!turn->sender->writer.ring && !thread_open_sender(turn->sender, true)) {
        set_signal_mask(&turn->signal_mask, NULL);
        return count_loss();
    }
    turn->sender->writer.waits = true;
    return true;
}

bool turn_begin(Turn *turn)
{
    RuntimeThread *thread = runtime_local.thread;
    bool is_new = !runtime_local.is_inside && !(thread && thread->is_ready);
    /* A handler that interrupted the thread's first call would find no ring. */
    if (is_new)
        set_signal_mask(&(uint64_t){UINT64_MAX}, &turn->signal_mask);
    thread = runtime_enter();
    if (is_new)
        set_signal_mask(&turn->signal_mask, NULL);
    turn->is_nested = !thread;
    if (!thread)
        return begin_nested_turn(turn);
    turn->sender = &thread->hooks;
    return true;
}

void turn_end(const Turn *turn)
{
    if (!turn->is_nested) {
        runtime_leave();
        return;
    }
    turn->sender->writer.waits = false;
    set_signal_mask(&turn->signal_mask, NULL);
}

static size_t text_bytes(const char *text, size_t limit)
{
    return (text ? strnlen(text, limit) : 0) + 1;
}

char *put_text(char *out, const char *text, size_t limit)
{
    size_t length = text_bytes(text, limit) - 1;
    if (length == limit && text[length]) {
        length -= strlen(CUT_MARK);
        for (int i = 0; i < MAX_UTF8_TAILS && (text[length] & UTF8_TAIL_MASK) == UTF8_TAIL; i++)
            length--;
        return mempcpy(mempcpy(out, text, length), CUT_MARK, sizeof CUT_MARK);
    }
    *(char *)mempcpy(out, text ? text : "", length) = '\0';
    return out + length + 1;
}

uint64_t put_note(Sender *sender, RecordKind kind, uint64_t number, const char *text,
                  const void *data, size_t data_bytes)
{
    size_t size = sizeof(NoteRecord) + text_bytes(text, MAX_EVENT_TEXT_BYTES) + data_bytes;
    NoteRecord *note = sender_reserve(sender, kind, 0, size);
    if (!note)
        return 0;
    note->number = number;
    char *end = put_text((char *)(note + 1), text, MAX_EVENT_TEXT_BYTES);
    if (data_bytes)
        memcpy(end, data, data_bytes);
    uint64_t ticks = ((const Record *)(void *)note - 1)->ticks;
    ring_commit(&sender->writer);
    return ticks;
}

uint64_t send_note(RecordKind kind, uint64_t number, const char *text, const void *data,
                   size_t data_bytes)
{
    if (!event_link.beacon) {
        print_note(kind, number, text, data);
        return 0;
    }
    Turn turn;
    if (!turn_begin(&turn))
        return 0;
    uint64_t ticks = put_note(turn.sender, kind, number, text, data, data_bytes);
    turn_end(&turn);
    return ticks;
}

void send_request(Request request)
{
    uint64_t ticks = send_note(RECORD_REQUEST, request, NULL, NULL, 0);
    if (!ticks)
        return;
    channel_ring_doorbell(runtime.channel);
    while (__atomic_load_n(&event_link.beacon->answered_ticks, __ATOMIC_ACQUIRE) < ticks &&
           channel_is_open(runtime.channel))
        system_call(SYS_nanosleep, &(struct timespec){.tv_nsec = ANSWER_POLL_NS});
}

void send_warning(const char *message)
{
    send_note(RECORD_WARNING, 0, message, NULL, 0);
    if (event_link.beacon && !event_link.beacon->is_collected)
        return;
    char line[sizeof "kymo: " + MAX_EVENT_TEXT_BYTES];
    char *end = put_text(stpcpy(line, "kymo: "), message, MAX_EVENT_TEXT_BYTES);
    for (char *at = line; at < end; at++)
        if ((uint8_t)*at < ' ' || (uint8_t)*at > '~')
            *at = *at ? '?' : '\n';
    system_call(SYS_write, STDERR_FILENO, line, end - line);
}

static size_t string_count(const KymoEvent *event)
{
    size_t count = 0;
    for (size_t i = 0; i < event->field_count; i++)
        count += event->fields[i].type->code == KYMO_CODE_STRING_;
    return count;
}

static void put_event(Sender *sender, const KymoEvent *event, const uint64_t *values,
                      uint32_t stack)
{
    size_t strings = string_count(event);
    size_t limit = strings * MAX_EVENT_TEXT_BYTES > MAX_EVENT_TEXTS_BYTES
                       ? MAX_EVENT_TEXTS_BYTES / strings
                       : MAX_EVENT_TEXT_BYTES;
    size_t size = (1 + event->field_count) * sizeof *values;
    for (size_t i = 0; i < event->field_count; i++)
        if (event->fields[i].type->code == KYMO_CODE_STRING_)
            size += text_bytes((const char *)values[i], limit);
    uint64_t *words = sender_reserve(sender, RECORD_EVENT, stack, size);
    if (!words)
        return;
    *words++ = event->id;
    char *text = (char *)(words + event->field_count);
    for (size_t i = 0; i < event->field_count; i++) {
        uint32_t code = event->fields[i].type->code;
        bool is_interned = code == KYMO_CODE_INTERNED_ && values[i];
        words[i] = is_interned ? ((const KymoString *)values[i])->hash : values[i];
        if (code == KYMO_CODE_STRING_)
            text = put_text(text, (const char *)values[i], limit);
    }
    ring_commit(&sender->writer);
}

void send_anything(KymoEvent *event, const uint64_t *values)
{
    Turn turn;
    if (!turn_begin(&turn))
        return;
    uint32_t stack = 0;
    if (event->flags & KYMO_FLAG_STACK_) {
        Registers registers;
        registers_capture(&registers);
        stack = stack_of_call(turn.sender, &registers, __builtin_return_address(0));
    }
    put_event(turn.sender, event, values, stack);
    turn_end(&turn);
}

/* Waiting for earlier loads, as runtime_now does, would cost as much as the rest of an event. */
ALWAYS_INLINE uint64_t unfenced_now(void)
{
#if defined(__x86_64__)
    if (LIKELY(runtime.ticks.counts_cycles))
        return __builtin_ia32_rdtsc();
#endif
    return runtime_now();
}

void send_numbers(KymoEvent *event, const uint64_t *values)
{
    RuntimeThread *thread = runtime_local.thread;
    if (UNLIKELY(runtime_local.is_inside || !thread || !thread->is_ready) || !runtime_enter()) {
        send_anything(event, values);
        return;
    }
    size_t count = event->field_count;
    uint64_t *words = sender_reserve_at(&thread->hooks, RECORD_EVENT, unfenced_now(), 0,
                                        (1 + count) * sizeof *values);
    if (LIKELY(words)) {
        *words++ = event->id;
        /* Word by word, as they were just stored: a wider load would stall. */
        for (size_t i = 0; i < count; i++)
            words[i] = ((const volatile uint64_t *)values)[i];
        runtime_commit(thread);
    }
    runtime_leave();
}
