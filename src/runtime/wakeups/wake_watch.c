/* Sends the records, and keeps track of how long each thread has been idle.
 *
 * make, ninja and shells wait for a child in poll or read, and only then ask which has ended. So a thread keeps the
 * start of its latest run of calls that had next to no work between them. */
#include "runtime/wakeups/wake_watch.h"

#include "base/system_call.h"

#include <pthread.h>
#include <sys/resource.h>

enum { LEAST_BLOCKING_TICKS = 4000, MOST_BUSY_DIVISOR = 10 };

typedef struct IdleRun {
    uint64_t start; /* or 0 */
    uint64_t end;
    uint64_t busy_ticks;
} IdleRun;

bool wake_has_children;

static __thread IdleRun idle;
static __thread unsigned open_calls; /* a signal handler may make one inside another */
static __thread uint64_t open_since;
static __thread long known_switches;

static void send_signal(RuntimeThread *thread, uint64_t key)
{
    runtime_send(thread, RECORD_WAKE_SIGNAL, 0, &key, sizeof key);
}

void wake_signal(uint64_t key)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    send_signal(thread, key);
    runtime_leave();
}

static void extend_idle(uint64_t start, uint64_t end)
{
    idle.busy_ticks += start > idle.end ? start - idle.end : 0;
    if (!idle.start || idle.busy_ticks > (end - idle.start) / MOST_BUSY_DIVISOR)
        idle = (IdleRun){start};
    idle.end = end;
}

static uint64_t begin_pause(uint64_t now)
{
    if (open_calls++)
        extend_idle(open_since, now);
    return open_since = now;
}

uint64_t wake_pause_begin(void)
{
    return begin_pause(runtime_now());
}

uint64_t wake_signal_and_pause(uint64_t key)
{
    RuntimeThread *thread = runtime_enter();
    uint64_t now = runtime_now();
    uint64_t *body =
        thread ? sender_reserve_at(&thread->hooks, RECORD_WAKE_SIGNAL, now, 0, sizeof key) : NULL;
    if (body) {
        *body = key;
        runtime_commit(thread);
    }
    if (thread)
        runtime_leave();
    return begin_pause(now);
}

bool wake_pause_end(uint64_t start)
{
    uint64_t now = runtime_now();
    extend_idle(open_since, now);
    open_calls -= open_calls > 0;
    open_since = now;
    return now - start >= LEAST_BLOCKING_TICKS;
}

static void report(uint64_t start, uint64_t idle_start, const uint64_t *keys, size_t count)
{
    RuntimeThread *thread = count ? runtime_enter() : NULL;
    if (!thread)
        return;
    WaitRecord *record = runtime_reserve(thread, RECORD_WAKE_WAIT, 0,
                                         offsetof(WaitRecord, keys) + count * sizeof *keys);
    if (record) {
        record->start_ticks = start;
        record->idle_ticks = idle_start;
        record->depth = (uintptr_t)__builtin_frame_address(0);
        for (size_t i = 0; i < count; i++)
            record->keys[i] = keys[i];
        runtime_commit(thread);
    }
    known_switches++;
    runtime_leave();
}

void wake_report(uint64_t start, const uint64_t *keys, size_t count)
{
    report(start, idle.start ? idle.start : start, keys, count);
}

void wake_report_polled(uint64_t start, uint64_t since, uint64_t key)
{
    if (idle.start && idle.start <= since)
        wake_report(start, &key, 1);
    else
        report(start, since, &(uint64_t){key | WAKE_IS_POLLED}, 1);
}

bool wake_has_blocked(void)
{
    struct rusage usage;
    if (system_call(SYS_getrusage, RUSAGE_THREAD, &usage) != 0)
        return true;
    /* A call that was reported may not have blocked after all. */
    bool has_blocked = usage.ru_nvcsw != known_switches;
    known_switches = usage.ru_nvcsw - has_blocked;
    return has_blocked;
}

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread, (void)is_fork;
    idle = (IdleRun){0};
    wake_has_children = false;
}

static void end_thread(RuntimeThread *thread)
{
    if (watches_ends())
        send_signal(thread, wake_key(OBJECT_THREAD, (uintptr_t)pthread_self()));
}

static void end_process(RuntimeThread *thread)
{
    if (watches_ends())
        send_signal(thread, wake_key(OBJECT_PROCESS, 0));
}

static void expect_child(RuntimeThread *thread)
{
    idle = (IdleRun){0};
    open_calls = 0;
    wake_has_children = true;
    if (watches_ends())
        runtime_send(thread, RECORD_WAKE_SPAWN, 0, "", 1);
}

static void jump(void)
{
    open_calls = 0;
}

RUNTIME_SOURCE(.process_began = begin_process, .thread_ending = end_thread,
               .process_ending = end_process, .spawning = expect_child, .jumping = jump);
