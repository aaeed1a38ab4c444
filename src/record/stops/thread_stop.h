/* One momentary stop of a running thread: attach, copy its registers and stack, and detach. If the
 * recorder dies meanwhile, the kernel lets the thread go on. */
#pragma once

#include "record/session/task_files.h"
#include "stacks/stack_windows.h"

#include <stddef.h>

typedef enum Refusal {
    REFUSAL_NONE,
    REFUSAL_TRACED, /* by another tracer */
    REFUSAL_UNREADABLE,
    REFUSAL_FORBIDDEN,
    REFUSAL_32_BIT,
    REFUSAL_REAL_TIME,
    REFUSAL_FRAGILE_CALL,
    REFUSAL_ARCHITECTURE,
    REFUSAL_UNWANTED,
} Refusal;

/* What is kept from one try to the next. Zeroed memory with the ids set is ready for use. */
typedef struct StopSubject {
    pid_t pid;
    pid_t tid;
    TaskFile stat;
    TaskFile schedstat;
    SchedulerTimes times;
    uint64_t move_time; /* when those last changed */
    uint64_t code_address;
    uint64_t asleep_ns; /* the clock at the last stop, less the time that it had been awake */
    uint64_t asleep_tries;
    bool is_fragile; /* it has made a call that a stop could spoil for good */
    uint64_t faults; /* at the last sample */
    int cpu;         /* where it was last seen */
    bool seems_calm; /* by other signs, which count until it has enough samples */
    uint64_t sample_count;
    uint64_t recent_calls; /* a bit for each of the last samples: it was in a system call */
    uint64_t prompt_ns;    /* how late the caller wakes beside it, at best */
    unsigned lateness;     /* rises while the caller cannot preempt it */
    unsigned free_tries;   /* for which the caller then keeps to no processor */
    unsigned missed_tries; /* in a row, for it was on another processor than the caller */
} StopSubject;

typedef struct StopRequest {
    uint64_t due_time;
    size_t copy_bytes;
    bool spares_real_time;
    bool spares_fragile_calls;
    bool is_beside; /* the caller has slept on the processor that stop_subject_cpu gave */
    WindowFinder windows;
    const bool *is_called_off; /* may be set while a stop is awaited; the finder may then be gone */
} StopRequest;

/* A sample, or a refusal. Free it with g_free. */
typedef struct Stop {
    uint64_t time;
    pid_t tid;
    uint32_t thread; /* the id */
    Refusal refusal;
    int cpu;
    int call; /* as in a TimerRecord */
    uint64_t clock_ns;
    uint64_t late_ns;     /* for which it ran on in the kernel before it could stop */
    uint64_t weight_ns;   /* what it stands for, by the time between tries */
    uint64_t stack_start; /* of its program, as in ProcessAccount */
    Registers registers;
    StackWindows *windows; /* NULL unless they were asked for */
    size_t stack_bytes;
    uint8_t stack[];
} Stop;

/* Returns the processor on which the caller had best sleep until the next try, or -1 for any.
 *
 * An interrupt takes some microseconds to reach another processor, and a thread that leaves a system
 * call meanwhile stops there. So calls would get more than their share. A caller that wakes on the
 * thread's own processor preempts it at once, wherever it is, but that costs the thread more: it goes
 * on from the stop on a processor that is idle, where the caches are cold. */
int stop_subject_cpu(const StopSubject *subject);

/* Returns NULL unless the thread was on a processor. `is_entangled` is set if it ended while it was
 * attached: the calling thread must then exit, which is the one way to let go of it. */
Stop *thread_stop(StopSubject *subject, StopRequest request, bool *is_entangled);

void stop_subject_close(StopSubject *subject);
