/* A stop looks like a signal to the system call that a thread is in. Most calls then start again by
 * themselves. This tells what the others need, so that the program sees no difference. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/uio.h>

/* These take no more of the thread's stack than a signal would. */
enum { MAX_RESUMED_PIECES = 200 };

typedef struct SystemCall {
    long number;
    uint64_t arguments[6];
    long result;
} SystemCall;

/* What the arguments of a call may have to point to. */
typedef struct RestData {
    struct msghdr message;
    struct iovec pieces[MAX_RESUMED_PIECES];
} RestData;

/* The same call again, for what is left to do. */
typedef struct RestOfCall {
    long number;
    uint64_t arguments[6];
    RestData data;
    size_t data_bytes; /* how much of it is used */
} RestOfCall;

/* Whether the call was waiting, or about to, when the stop ended it. */
bool call_was_interrupted(const SystemCall *call);

/* Whether it was a wait, and has ended by the clock. */
bool call_has_timed_out(const SystemCall *call);

/* Returns the result with which the call goes on as if there had been no stop. */
long call_mended_result(const SystemCall *call, pid_t pid, pid_t tid);

/* Returns whether the call has done only a part, and would have done the rest. `signal` is one that
 * the thread is about to get, or 0. */
bool call_find_rest(const SystemCall *call, pid_t pid, pid_t tid, int signal, RestOfCall *rest);

/* Gives the data and the arguments as they must be if the data is to lie at `address`. */
void rest_of_call_place(const RestOfCall *rest, uint64_t address, RestData *data,
                        uint64_t arguments[6]);
