/* What the files of the ledger share. */
#pragma once

#include "record/cpu/ledger.h"
#include "tables/cpu.h"

typedef struct RowOwner {
    uint32_t process;
    uint32_t thread;
} RowOwner;

/* Time that no sample saw. */
typedef struct Gap {
    RowOwner owner;
    int cpu;
    bool is_kernel;
    uint64_t time;
    uint64_t weight_ns;
} Gap;

/* What waits for more samples of a thread before it can be written. */
typedef struct HeldTime {
    Thread *thread;
    GList link;           /* in the ledger's list, while it holds anything */
    GArray *items;        /* Gaps where perf reports runs, and else ClockSamples */
    GArray *deferred;     /* Gaps for perf's samples that wait for a stop; or NULL */
    uint64_t user_time;   /* of perf's last sample outside the kernel */
    uint64_t stops_since; /* from this time on stops count, and ticks do not; or UINT64_MAX */
    uint64_t last_clock_ns;
    uint64_t tick_time; /* of the last that was written */
} HeldTime;

struct Ledger {
    Writer *writer;
    Resolver *resolver;
    TableWriter *samples; /* or NULL */
    int64_t period_ns;
    int cpu_limit;
    uint64_t tick_ns;
    bool uses_clocks;
    bool seeks_callers;

    GArray *gaps; /* those that are in no row yet */
    GQueue held;  /* of HeldTime */
    uint64_t settle_time;
    uint64_t charged_ns;
    uint64_t kernel_ns;
    uint64_t unsampled_ns;
    uint64_t explained_ns; /* of that, what has had a warning of its own */
    uint64_t sampled_ns[SAMPLED_BY_COUNT];
    RowOwner last_leader; /* the main thread that ended last */
};

static inline RowOwner owner_of(const Thread *thread)
{
    return (RowOwner){thread->process->id, thread->id};
}

/* Returns the thread's, which is then in the ledger's list. */
HeldTime *ledger_hold(Ledger *ledger, Thread *thread);

/* Writes a row for time that has been charged already. */
void ledger_write(Ledger *ledger, RowOwner owner, const ClockSample *sample);

/* Each charges the thread, and sees to the row. */
void ledger_charge_sample(Ledger *ledger, Thread *thread, const ClockSample *sample);
void ledger_charge_gap(Ledger *ledger, Thread *thread, Gap gap);

/* Each writes what a thread holds. Unless `is_final`, recent gaps wait on for a caller. */
void ledger_release_samples(Ledger *ledger, HeldTime *held);
void ledger_release_gaps(Ledger *ledger, HeldTime *held, uint64_t time, bool is_final);
