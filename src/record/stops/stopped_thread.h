/* What depends on the architecture in a thread that the caller holds in a ptrace stop. */
#pragma once

#include "record/stops/cut_call.h"
#include "unwind/registers.h"

#include <sys/user.h>

/* Whether a stop can be undone on this architecture. On arm64 it cannot: the kernel has overwritten
 * a call's first argument by the time of the stop. */
extern const bool stops_are_harmless;

typedef struct StoppedThread {
    pid_t pid;
    pid_t tid;
    struct user_regs_struct state;
    Registers registers;
    SystemCall call;      /* that it is leaving; its number is negative if there is none */
    bool has_new_program; /* it has just made an exec, and has run nothing since */
    bool may_be_in_fault; /* or else in an instruction that repeats */
} StoppedThread;

/* Fills in all but the ids. Returns false if the thread is gone, or runs 32-bit code. */
bool stopped_thread_read(StoppedThread *thread);

/* Whether it may be at an instruction that repeats. */
bool stopped_thread_repeats(const StoppedThread *thread);

/* Has the call return another result, which may ask the kernel to make it again. */
void stopped_thread_set_result(const StoppedThread *thread, long result);

/* Has the thread make `rest` in place of returning from its call, and add up the results.
 * `code_address` is where the instructions for that were last put, or 0. */
void stopped_thread_resume(const StoppedThread *thread, const RestOfCall *rest,
                           uint64_t *code_address);
