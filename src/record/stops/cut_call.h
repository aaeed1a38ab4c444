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

/* Returns whether the call has done only a part, and would have done the rest. `signal` is one that
 * the thread is about to get, or 0. */
bool call_find_rest(const SystemCall *call, pid_t pid, pid_t tid, int signal, RestOfCall *rest);
