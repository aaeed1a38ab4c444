/* Sends the records, and keeps track of how long each thread has been idle.
 *
 * make, ninja and shells wait for a child in poll or read, and only then ask which has ended. So a thread keeps the
 * start of its latest run of calls that had next to no work between them. */
#include "runtime/wakeups/wake_watch.h"

#include "base/clock.h"
#include "base/system_call.h"

#include <pthread.h>
#include <sys/resource.h>

#define LONGEST_ROUND_NS NS_PER_MS /* of work between two polls, as for several children */

enum { LEAST_BLOCKING_TICKS = 4000, MOST_BUSY_DIVISOR = 10, LEAST_RESTS = 3 };

typedef struct IdleRun {
    uint64_t start; /* or 0 */
    uint64_t end;
    uint64_t busy_ticks;
} IdleRun;

/* Calls that ask whether a child has ended. The thread may rest between them in any way. */
typedef struct ChildPolls {
    uint64_t start; /* of the first, or 0 */
    uint64_t last_ns;
    uint64_t last_cpu_ns;
    unsigned rest_count;
} ChildPolls;

bool wake_has_children;

static __thread IdleRun idle;
static __thread ChildPolls polls;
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

static uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec time = {0};
    system_call(SYS_clock_gettime, clock, &time);
    return timespec_ns(time);
}

void wake_poll_child(void)
{
    uint64_t now = runtime_now();
    uint64_t now_ns = read_clock_ns(CLOCK_MONOTONIC);
    uint64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t busy_ns = cpu_ns - polls.last_cpu_ns;
    bool has_rested = busy_ns < (now_ns - polls.last_ns) / MOST_BUSY_DIVISOR;
    if (!polls.start || (!has_rested && busy_ns > LONGEST_ROUND_NS))
        polls = (ChildPolls){now};
    else
        polls.rest_count += has_rested;
    polls.last_ns = now_ns;
    polls.last_cpu_ns = cpu_ns;
    if (polls.rest_count >= LEAST_RESTS)
        idle = (IdleRun){polls.start, now};
}

void wake_report(uint64_t start, const uint64_t *keys, size_t count)
{
    RuntimeThread *thread = count ? runtime_enter() : NULL;
    if (!thread)
        return;
    WaitRecord *record = runtime_reserve(thread, RECORD_WAKE_WAIT, 0,
                                         offsetof(WaitRecord, keys) + count * sizeof *keys);
    if (record) {
        record->start_ticks = start;
        record->idle_ticks = idle.start ? idle.start : start;
        record->depth = (uintptr_t)__builtin_frame_address(0);
        for (size_t i = 0; i < count; i++)
            record->keys[i] = keys[i];
        runtime_commit(thread);
    }
    known_switches++;
    polls.start = wake_object(keys[0]) == OBJECT_PROCESS ? 0 : polls.start;
    runtime_leave();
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
    polls.start = 0;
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
    polls.start = 0;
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
