/* Writes the rows of CPU time, and keeps their sum equal to the kernel's own account.
 *
 * Samples alone fall short of it: an ordinary user gets none in system calls, and a brief thread
 * may get none at all. They can also exceed it, where a hypervisor takes the processor away. The
 * ledger adds [kernel] and [unsampled] rows for the first, and lightens rows for the second.
 *
 * The account is perf's time slices, or else each thread's CPU clock. Whichever samplers run, they
 * only share out that account, so no moment is counted twice. */
#pragma once

#include "stacks/tasks.h"
#include "tables/cpu.h"

/* A stretch of time in which a thread held a processor. */
typedef struct TimeSlice {
    int cpu;
    uint64_t start;
    uint64_t end;
    bool gaps_are_kernel; /* the sampler sees all user time, and no other */
} TimeSlice;

typedef struct ClockSample {
    SampledBy sampler;
    int cpu;
    uint64_t time;
    uint32_t stack;         /* leased */
    uint32_t program_stack; /* the same, without the kernel's frames */
    uint64_t weight_ns;     /* what its sampler takes it to stand for */
    uint64_t clock_ns;      /* the thread's CPU clock, or 0 */
} ClockSample;

typedef struct Ledger Ledger;

/* `cpu_limit` is above the number of every processor. With a `period_ns` of 0 the accounts are
 * kept, but the file gets no table of CPU time. */
Ledger *ledger_new(Writer *writer, Resolver *resolver, uint64_t period_ns, int cpu_limit);
void ledger_free(Ledger *ledger);

/* Has the ledger close each thread's account as it ends. Only a sampler may observe before it. */
void ledger_observe(Ledger *ledger, Tasks *tasks);

/* Adds a row for each period of the slice that has brought no sample. */
void ledger_add_slice(Ledger *ledger, Thread *thread, TimeSlice slice);

/* Adds a sample of perf's, which stands for one period. Report the time slice up to it first. */
void ledger_add_sample(Ledger *ledger, Thread *thread, ClockSample sample);

/* Likewise, for one whose stack is of no use. Its time waits for ledger_add_stop, and is [unsampled] if
 * that does not come. */
void ledger_defer_sample(Ledger *ledger, Thread *thread, ClockSample sample);

/* Gives the thread's latest deferred time to a sample by a stop. */
void ledger_add_stop(Ledger *ledger, Thread *thread, ClockSample sample);

/* Has the time that slices leave to the kernel wait a little for ledger_add_kernel_sample. */
void ledger_seek_callers(Ledger *ledger);

/* Gives the thread's latest time in the kernel to a sample that found it there. */
void ledger_add_kernel_sample(Ledger *ledger, Thread *thread, ClockSample sample);

/* Says that no sample will be able to stand for the thread's time in the kernel up to `time`. */
void ledger_forgo_callers(Ledger *ledger, Thread *thread, uint64_t time);

/* Says that no time slices will be reported, so that the threads' clocks are the account. */
void ledger_use_clocks(Ledger *ledger);

/* Adds a sample of a timer's, which stands for the time since the one before; or one by a stop. */
void ledger_add_clock_sample(Ledger *ledger, Thread *thread, ClockSample sample);

/* From `since` on, which may be past, a thread's time goes to its stops and not to its timer's
 * samples. With UINT64_MAX it goes to the timer's again, as it does at first. */
void ledger_count_stops(Ledger *ledger, Thread *thread, uint64_t since);

/* Adds a gap for what the thread's clock shows beyond its rows, but for `kept_ns`, which is left to
 * later samples. Returns the gap's length. */
uint64_t ledger_write_off(Ledger *ledger, Thread *thread, uint64_t time, uint64_t kept_ns);

/* Says that so much of the [unsampled] time has had a warning with its cause. */
void ledger_explain(Ledger *ledger, uint64_t unsampled_ns);

/* Adds a row for the thread's last part of a period, when it exits or calls exec. */
void ledger_close_thread(Ledger *ledger, Thread *thread, uint64_t time);

/* Compares a live process's rows, which are up to date as of `time`, with its CPU clock. */
void ledger_check_process(Ledger *ledger, Process *process, uint64_t time);

/* Rows wait for this, so that the latest can still be weighed or lightened. Call it before each
 * flush, and with `is_final` before a pause or a resumption. */
void ledger_settle(Ledger *ledger, uint64_t time, bool is_final);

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
