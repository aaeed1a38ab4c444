/* Writes the rows of CPU time, and keeps their sum equal to the kernel's own account.
 *
 * Samples alone fall short of it: an ordinary user gets none in system calls, and a brief thread
 * may get none at all. They can also exceed it, where a hypervisor takes the processor away. The
 * ledger adds [kernel] and [unsampled] rows for the first, and lightens rows for the second. */
#pragma once

#include "stacks/tasks.h"

/* A stretch of time in which a thread held a processor. */
typedef struct TimeSlice {
    int cpu;
    uint64_t start;
    uint64_t end;
    bool gaps_are_kernel; /* the sampler sees all user time, and no other */
} TimeSlice;

typedef struct Ledger Ledger;

/* `cpu_limit` is above the number of every processor. With a `period_ns` of 0 the accounts are
 * kept, but the file gets no table of CPU time. */
Ledger *ledger_new(Writer *writer, Resolver *resolver, uint64_t period_ns, int cpu_limit);
void ledger_free(Ledger *ledger);

/* Has the ledger close each thread's account as it ends. It must be the first observer. */
void ledger_observe(Ledger *ledger, Tasks *tasks);

/* Adds a row for each period of the slice that has brought no sample. */
void ledger_add_slice(Ledger *ledger, Thread *thread, TimeSlice slice);

/* Adds a sample that stands for one period. Report the time slice up to it first. */
void ledger_add_sample(Ledger *ledger, Thread *thread, int cpu, uint64_t time, uint32_t stack,
                       bool is_in_kernel);

/* Says that samples come from CPU timers, which see time in the kernel too, and that no time slices will
 * be reported. */
void ledger_use_timers(Ledger *ledger);

/* Adds a timer's sample, which stands for all of the periods since the one before. */
void ledger_add_timed_sample(Ledger *ledger, Thread *thread, int cpu, uint64_t time, uint32_t stack,
                             uint64_t weight_ns);

/* Returns the time that a thread has run, and that is in no row yet. */
int64_t ledger_unexplained_ns(const Ledger *ledger, const Thread *thread);

/* Adds a row for the thread's last part of a period, when it exits or calls exec. */
void ledger_close_thread(Ledger *ledger, Thread *thread, uint64_t time);

/* Compares a live process's rows, which are up to date as of `time`, with its CPU clock. */
void ledger_check_process(Ledger *ledger, Process *process, uint64_t time);

/* The [kernel] and [unsampled] rows wait for this, so that the latest can still be lightened. Call
 * it before each flush. */
void ledger_settle(Ledger *ledger);

/* What the kernel says of a whole run. All of it is 0 where the rows are of only a part. */
typedef struct FinalAccount {
    uint64_t user_ns;
    uint64_t system_ns;
    uint64_t unreaped_ns; /* charged to processes that are outside those two */
    uint64_t stolen_ns;   /* by a hypervisor, from any program */
} FinalAccount;

/* Adds rows for whatever is still missing from the account, such as the time that processes take to
 * exit, or takes off what was stolen. Then it settles. */
void ledger_finish(Ledger *ledger, FinalAccount account, bool is_one_process, uint64_t time);
