/* A program's own events, on the same clock as kymo's samples. For C11 and C++17.
 * The reference is docs/events.md.
 *
 * Any thread may use all of this. Strings are copied, and errno is left alone. Unless its comment
 * says otherwise, each call is safe in a signal handler. While nothing records, a call is one
 * branch. Define KYMO_DISABLE to compile it all away, and KYMO_DISABLE_HOT for hot events alone. */
#ifndef KYMO_H
#define KYMO_H

#include "kymo/declare.h"
#include "kymo/pipeline.h"

/* Declarations go at file scope, and may be in a header that many files and libraries include. */

/* A group of events that is switched on and off as one. */
#define KYMO_KIND(name, doc) static const KymoName kymo_kind_##name KYMO_UNUSED_ = {#name, doc}

/* KYMO_ENUM(name, (state, doc), ...) declares `enum name { name_state, ... }` and the field type
 * `name`. It has up to 64 states. */
#define KYMO_ENUM(name, ...) KYMO_ENUM_(name, ~, __VA_ARGS__)

/* KYMO_EVENT(name, kind, doc, (type, field, doc), ...) has up to 32 fields. A type is an enum's
 * name, or one of: i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 bool address duration bytes str interned. */
#define KYMO_EVENT(name, kind, ...) KYMO_EVENT_(name, kind, 0, __VA_ARGS__)

/* The same, and each row has the stack that emitted it. */
#define KYMO_STACK_EVENT(name, kind, ...) KYMO_EVENT_(name, kind, KYMO_FLAG_STACK_, __VA_ARGS__)

/* The same, and KYMO_DISABLE_HOT compiles it away. */
#define KYMO_HOT_EVENT(name, kind, ...) KYMO_HOT_EVENT_(name, kind, 0, __VA_ARGS__)

/* KYMO_EMIT(event, value, ...) is a statement. It evaluates the values only if the event is on. */
#define KYMO_EMIT(...) KYMO_EMIT_AS_(KYMO_FIRST_(__VA_ARGS__, ~), __VA_ARGS__)

/* A zone that lasts to the end of the enclosing block. */
#define KYMO_ZONE(name)                             \
    const char KYMO_PASTE_(kymo_zone_, __COUNTER__) \
        __attribute__((cleanup(kymo_leave_zone_), unused)) = (kymo_zone_begin(name), '\0')

/* Whether anything receives the program's events. */
KYMO_INLINE_ KYMO_BOOL_ kymo_is_recording(void)
{
#ifdef KYMO_DISABLE
    return 0 != 0;
#else
    return kymo_abi_is_on != 0;
#endif
}

/* Zones nest, and each ends in the thread that began it. */
KYMO_INLINE_ void kymo_zone_begin(const char *name)
{
    kymo_call_(KYMO_CALL_ZONE_BEGIN_, name, KYMO_NULL_, 0);
}

KYMO_INLINE_ void kymo_zone_end(void)
{
    kymo_call_(KYMO_CALL_ZONE_END_, KYMO_NULL_, KYMO_NULL_, 0);
}

KYMO_INLINE_ void kymo_leave_zone_(const char *zone)
{
    (void)zone;
    kymo_zone_end();
}

/* Names this moment. */
KYMO_INLINE_ void kymo_mark(const char *name)
{
    kymo_call_(KYMO_CALL_MARK_, name, KYMO_NULL_, 0);
}

/* Gives the present value of something that changes, such as the length of a queue. */
KYMO_INLINE_ void kymo_counter(const char *name, double value)
{
    kymo_call_(KYMO_CALL_COUNTER_, name, KYMO_NULL_, kymo_bits_of_(value));
}

/* Returns a handle for `interned` fields, which cost no more than integers. It lasts as long as
 * the process, and is NULL while nothing records. Not for signal handlers. */
KYMO_INLINE_ const KymoString *kymo_intern(const char *text)
{
    const void *handle = kymo_call_(KYMO_CALL_INTERN_, text, KYMO_NULL_, 0);
#ifdef __cplusplus
    return static_cast<const KymoString *>(handle);
#else
    return handle;
#endif
}

/* From now on, listings show `label` with this address. NULL takes the label off. */
KYMO_INLINE_ void kymo_label(const void *address, const char *label)
{
    kymo_call_(KYMO_CALL_LABEL_, label, KYMO_NULL_, KYMO_ADDRESS_(address));
}

/* Names the calling thread to the kernel, recorded or not. The name is cut to 15 bytes. */
KYMO_INLINE_ void kymo_name_thread(const char *name)
{
#ifdef KYMO_DISABLE
    (void)name;
#else
    kymo_abi_name_thread(name);
#endif
}

/* These switch a kind in this process. Built in are "zones", "marks", "counters", "pipeline". */
KYMO_INLINE_ void kymo_enable(const char *kind)
{
    kymo_call_(KYMO_CALL_SWITCH_, kind, KYMO_NULL_, 1);
}

KYMO_INLINE_ void kymo_disable(const char *kind)
{
    kymo_call_(KYMO_CALL_SWITCH_, kind, KYMO_NULL_, 0);
}

/* These stop and restart the whole recording, and return once that has happened. */
KYMO_INLINE_ void kymo_pause(void)
{
    kymo_call_(KYMO_CALL_PAUSE_, KYMO_NULL_, KYMO_NULL_, 1);
}

KYMO_INLINE_ void kymo_resume(void)
{
    kymo_call_(KYMO_CALL_PAUSE_, KYMO_NULL_, KYMO_NULL_, 0);
}

/* Returns once every earlier event, of any thread, is in the file. */
KYMO_INLINE_ void kymo_flush(void)
{
    kymo_call_(KYMO_CALL_FLUSH_, KYMO_NULL_, KYMO_NULL_, 0);
}

/* Under `kymo record --last`, has the window written to a file of its own, with every earlier
 * event in it. It does not wait for the file. Otherwise it does nothing. */
KYMO_INLINE_ void kymo_dump(void)
{
    kymo_call_(KYMO_CALL_DUMP_, KYMO_NULL_, KYMO_NULL_, 0);
}

/* Records the CPU time, peak memory, faults and switches of the process so far, under a name. */
KYMO_INLINE_ void kymo_sample_resources(const char *name)
{
    kymo_call_(KYMO_CALL_RESOURCES_, name, KYMO_NULL_, 0);
}

/* For a program with a garbage collector of its own: a pause, which ends in the thread that began
 * it. `generation` counts from 0 for the youngest, and `heap_bytes` is what is in use. Either may be
 * -1, and either text NULL. */
KYMO_INLINE_ void kymo_gc_begin(const char *collector, const char *cause, int generation,
                                int64_t heap_bytes)
{
    const KymoCollection collection = {cause, heap_bytes, generation};
    kymo_call_(KYMO_CALL_GC_BEGIN_, collector, &collection, 0);
}

/* Begins a phase of the pause, and ends the one before. NULL only ends that one. */
KYMO_INLINE_ void kymo_gc_phase(const char *name)
{
    kymo_call_(KYMO_CALL_GC_PHASE_, name, KYMO_NULL_, 0);
}

KYMO_INLINE_ void kymo_gc_end(int64_t heap_bytes)
{
    const KymoCollection collection = {KYMO_NULL_, heap_bytes, 0};
    kymo_call_(KYMO_CALL_GC_END_, KYMO_NULL_, &collection, 0);
}

/* The code from `offset` up to the next entry's came from this line. */
typedef struct KymoLine {
    uint32_t offset;
    uint32_t line;
} KymoLine;

typedef struct KymoCode {
    const void *start;
    size_t size;
    const char *name;
    const char *file;      /* may be NULL */
    const KymoLine *lines; /* in order of offset; may be NULL */
    size_t line_count;
} KymoCode;

/* Names a function that the program has generated. Call it before the code runs. */
KYMO_INLINE_ void kymo_register_code(const KymoCode *code)
{
    kymo_call_(KYMO_CALL_REGISTER_CODE_, KYMO_NULL_, code, 0);
}

/* Call it before the function's memory is used for other code. It waits for the recorder. */
KYMO_INLINE_ void kymo_retire_code(const void *start)
{
    kymo_call_(KYMO_CALL_RETIRE_CODE_, KYMO_NULL_, KYMO_NULL_, KYMO_ADDRESS_(start));
}

#endif
