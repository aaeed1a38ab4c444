/* Tells what a thread waits for from the system call that it is blocked in. */
#pragma once

#include "tables/waits.h"
#include "unwind/registers.h"

#include <sys/types.h>

/* As /proc/PID/task/TID/syscall gives it. */
typedef struct BlockedCall {
    long number; /* negative outside any call */
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc;
} BlockedCall;

/* Returns false if the thread is running, or has no registers as it is exiting. */
bool blocked_call_parse(const char *text, BlockedCall *call);

/* The thread is asked what kind of file a descriptor is. */
WaitState blocked_call_cause(const BlockedCall *call, pid_t pid, pid_t tid);

Registers blocked_call_registers(const BlockedCall *call);
