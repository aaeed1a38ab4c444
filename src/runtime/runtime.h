/* What a source inside the program needs. See docs/runtime.md.
 *
 * Everything here leaves errno alone, takes no lock and is no cancellation point. Once the runtime
 * has started, it is all async-signal-safe. */
#pragma once

#include "channel/ticks.h"
#include "runtime/next.h"
#include "runtime/stack.h"
#include "runtime/system/memory.h"

#define RUNTIME_EXPORT __attribute__((visibility("default")))
#define RUNTIME_HIDDEN __attribute__((visibility("hidden")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Exports a hook only as "name@VERSION", or "name@@VERSION" for the default. Callers that were linked
 * to another version pass it by. The version must be in versions.map. */
#define SYMBOL_VERSION(function, versioned_name) \
    __asm__(".symver " #function ", " versioned_name ", remove")

/* Zeroed in the child of a fork. */
typedef struct RuntimeThread {
    bool is_ready;
    Sender hooks;
    Sender signals; /* the timer's own, since it interrupts the hooks */
} RuntimeThread;

typedef enum Blocking { BLOCKING_ON_EVENT, BLOCKING_ON_IO, BLOCKING_KINDS } Blocking;

typedef struct RuntimeLocal {
    RuntimeThread *thread;
    bool is_inside;
    uintptr_t stack_low; /* from any sp between these two, the stack can be read up to the top */
    uintptr_t stack_top;
    void (*before_blocking)(Blocking kind); /* the thread's language may set it */
} RuntimeLocal;

typedef struct Runtime {
    bool has_started;
    TickSource ticks;
    bool is_narrow; /* see channel.h */
    bool stands_aside;
    ChannelSettings settings; /* zero while nothing is recorded, which may begin inside a hook */
    Channel *channel;
    int channel_id;
} Runtime;

extern RUNTIME_HIDDEN Runtime runtime;
extern RUNTIME_HIDDEN __thread RuntimeLocal runtime_local;

/* Adds to the arguments of a program that is about to be run with the runtime. */
typedef struct ArgumentEditor {
    const char *library; /* a program that does not need it is left alone */
    /* Returns 0 to leave the program alone, or else a `choice` for `edit`. */
    int (*choose)(int folder_fd, const char *path);
    size_t (*room_bytes)(char *const *arguments);
    char *const *(*edit)(int choice, char *const *arguments, void *room);
} ArgumentEditor;

/* What a source wants to be told. Each may be NULL, and is called as if after runtime_enter. */
typedef struct RuntimeSource {
    /* In each new program and in the child of each fork, before its thread's thread_began. */
    void (*process_began)(RuntimeThread *thread, bool is_fork);
    void (*thread_began)(RuntimeThread *thread);
    void (*thread_ending)(RuntimeThread *thread);
    void (*process_ending)(RuntimeThread *thread); /* in the thread that calls exit */
    void (*spawning)(RuntimeThread *thread);       /* before a fork, an exec or a spawn */
    void (*standing_aside)(void);   /* in any thread; the process is no longer recorded */
    void (*unloading)(bool begins); /* before and after dlclose, and outside runtime_enter */
    void (*jumping)(void);          /* before longjmp, and likewise */
    const ArgumentEditor *arguments;
} RuntimeSource;

extern RUNTIME_HIDDEN const RuntimeSource *const __start_kymo_sources[];
extern RUNTIME_HIDDEN const RuntimeSource *const __stop_kymo_sources[];

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define FOR_EACH_RUNTIME_SOURCE(source)                                                           \
    for (const RuntimeSource *const *source = __start_kymo_sources; source < __stop_kymo_sources; \
         source++)
// NOLINTEND(bugprone-macro-parentheses)

/* Registers a source: RUNTIME_SOURCE(.thread_began = begin); at most once in a file. */
#define RUNTIME_SOURCE(...)                                                             \
    static const RuntimeSource *const runtime_source                                    \
        __attribute__((used, retain, section("kymo_sources"))) = &(const RuntimeSource) \
    {                                                                                   \
        __VA_ARGS__                                                                     \
    }

/* Private to this header. */
void runtime_start(void);
RuntimeThread *runtime_adopt_thread(void);
void runtime_check_channel(void);

/* Tells the sources that this thread is about to start a process or a program. */
void runtime_expect_spawn(void);

/* Returns the function that the program has started a thread with, or NULL. */
const void *runtime_thread_function(RuntimeThread *thread);

/* A hook may be called before any constructor, so the first call of this starts the runtime. */
ALWAYS_INLINE const ChannelSettings *runtime_settings(void)
{
    if (UNLIKELY(!runtime.has_started))
        runtime_start();
    return &runtime.settings;
}

/* Whether the user has asked for the source that takes this kind of record. */
ALWAYS_INLINE bool runtime_wants(RecordKind kind)
{
    return runtime_settings()->wanted[kind];
}

/* For a hook, before a call that may block. */
ALWAYS_INLINE void runtime_may_block(Blocking kind)
{
    if (UNLIKELY(runtime_local.before_blocking))
        runtime_local.before_blocking(kind);
}

ALWAYS_INLINE bool runtime_is_recording(void)
{
    return runtime.channel && !__atomic_load_n(&runtime.stands_aside, __ATOMIC_RELAXED);
}

/* Returns NULL if the thread is already inside the runtime, or is not being recorded: the hook
 * then just calls the next function. Otherwise, call runtime_leave. Do not stay inside across a
 * call that may block, be cancelled, throw or run the program's code. */
ALWAYS_INLINE RuntimeThread *runtime_enter(void)
{
    if (UNLIKELY(runtime_local.is_inside))
        return NULL;
    runtime_local.is_inside = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    RuntimeThread *thread = runtime_local.thread;
    return LIKELY(thread && thread->is_ready) ? thread : runtime_adopt_thread();
}

ALWAYS_INLINE void runtime_leave(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    runtime_local.is_inside = false;
}

/* The time, in ticks that the recorder converts. Works outside runtime_enter too. */
ALWAYS_INLINE uint64_t runtime_now(void)
{
    return ticks_now(&runtime.ticks);
}

/* Returns a token for the caller's stack, less the runtime's own frames. It is valid for this
 * thread's records until the next call. Call it before runtime_reserve. */
ALWAYS_INLINE uint32_t runtime_stack(RuntimeThread *thread)
{
    Registers registers;
    registers_capture(&registers);
    return stack_of_call(&thread->hooks, &registers, __builtin_return_address(0));
}

ALWAYS_INLINE void *sender_reserve_at(Sender *sender, RecordKind kind, uint64_t ticks,
                                      uint32_t stack, size_t body_bytes)
{
    Record *record = ring_reserve(&sender->writer, kind, body_bytes);
    if (UNLIKELY(!record)) {
        runtime_check_channel();
        return NULL;
    }
    record->stack = stack;
    record->ticks = ticks;
    return record + 1;
}

ALWAYS_INLINE void *sender_reserve(Sender *sender, RecordKind kind, uint32_t stack,
                                   size_t body_bytes)
{
    return sender_reserve_at(sender, kind, runtime_now(), stack, body_bytes);
}

/* Returns room for the body of a record that has the present time. `stack` is a token, or 0.
 * Waits for room while the recorder lives, and returns NULL once it does not. */
ALWAYS_INLINE void *runtime_reserve(RuntimeThread *thread, RecordKind kind, uint32_t stack,
                                    size_t body_bytes)
{
    return sender_reserve(&thread->hooks, kind, stack, body_bytes);
}

ALWAYS_INLINE void runtime_commit(RuntimeThread *thread)
{
    ring_commit(&thread->hooks.writer);
}

/* Reserves, copies and commits. */
ALWAYS_INLINE void runtime_send(RuntimeThread *thread, RecordKind kind, uint32_t stack,
                                const void *body, size_t body_bytes)
{
    void *room = runtime_reserve(thread, kind, stack, body_bytes);
    if (UNLIKELY(!room))
        return;
    memcpy(room, body, body_bytes);
    runtime_commit(thread);
}
