/* A stop looks like a signal to the system call that a thread is in. Most calls then start again by
 * themselves. This tells what the others need, so that the program sees no difference. */
#pragma once

#include "record/stops/call_rest.h"

#include <stdbool.h>

typedef struct SystemCall {
    long number;
    uint64_t arguments[6];
    long result;
} SystemCall;

/* Whether the call was waiting, or about to, when the stop ended it. */
bool call_was_interrupted(const SystemCall *call);

/* Whether it was a wait, and has ended by the clock. */
bool call_has_timed_out(const SystemCall *call);

/* Returns the result with which the call goes on as if there had been no stop. */
long call_mended_result(const SystemCall *call, pid_t pid, pid_t tid);

typedef struct StoppedTask {
    pid_t pid;
    pid_t tid;
    int signal;        /* that it is about to get, or 0 */
    uint64_t slept_ns; /* since its last stop */
} StoppedTask;

typedef struct CallRepair {
    RestOfCall rest; /* it has steps if the call has done only a part, and would have done these */
    bool is_fragile; /* the call may still end otherwise than it would have */
} CallRepair;

CallRepair call_find_repair(const SystemCall *call, StoppedTask task);

/* Whether no rest could make up for a cut in such a call, whatever its result is this time. */
bool call_is_fragile(const SystemCall *call, pid_t pid, pid_t tid);
