/* What the files of the waits source share. */
#pragma once

#include "base/clock.h"
#include "record/waits/wait_look.h"

/* Waits shorter than this call for frequent looks. */
#define BRIEF_WAIT_NS (20 * NS_PER_MS)

typedef struct Waits Waits;

typedef enum Activity { ACTIVITY_RUNNABLE, ACTIVITY_RUNNING, ACTIVITY_BLOCKED } Activity;

typedef struct Sighting {
    uint64_t time; /* 0 if there is none */
    uint64_t drain_time;
    uint64_t period_ns; /* since the last chance to see the thread */
    WaitPlace place;
} Sighting;

typedef struct WaitingThread {
    ThreadInspector inspector;
    WaitBook book;
    GList link; /* in the queue for looks, while its data is set */
    uint64_t start_time;
    uint64_t settle_time;

    uint64_t look_time;
    uint64_t start_cpu_ns;      /* in the ledger, when it began */
    SchedulerTimes start_times; /* likewise, in the scheduler's account */
    uint64_t refused_ns;

    Activity activity;
    uint64_t activity_time; /* when it began */
    uint64_t booked_time;   /* up to which it is in the book */
    Sighting sighting;
    bool has_woken;   /* since it was last settled */
    bool is_restless; /* it has woken from a brief wait since the last look */
    bool is_dormant;  /* it is no main thread, and has never been seen to wake */
    bool has_gaps;    /* some of its switches are unknown */

    SwitchCounts switches;
    SwitchCounts published_switches; /* those that are in its process's account */
    uint64_t switches_time;          /* when they were read, where they are not counted */
    uint64_t switches_slices;
} WaitingThread;

typedef enum LookNeed { LOOK_NOW, LOOK_LATER, LOOK_NO_MORE } LookNeed;

/* A way to learn when a thread waits. */
typedef struct WaitTracker {
    LookNeed (*need)(const Waits *waits, const WaitingThread *waiting, uint64_t time);
    void (*look)(Waits *waits, WaitingThread *waiting, uint64_t time);
    /* Brings the book up to `time`, as far as it can; for good if `is_last`. */
    void (*catch_up)(Waits *waits, WaitingThread *waiting, uint64_t time, bool is_last);
} WaitTracker;

extern const WaitTracker switch_tracker;
extern const WaitTracker poll_tracker;

struct Waits {
    Session *session;
    const WaitTracker *tracker;
    GHashTable *threads;       /* by tid */
    WaitingThread *last_ended; /* kept, since it goes on under a new id if that was by exec */
    GQueue queue;
    Unstopped unstopped;
    uint64_t drain_time;
    uint64_t publish_time;    /* when the counts of switches are next brought up to date */
    uint64_t full_round_time; /* when every thread that needed a look last had one */
    int64_t budget_ns;        /* of the recorder's CPU time, for looks */
    uint64_t reserve_ns;      /* likewise, for the rare look that is slow */
    uint64_t brief_ns;        /* time lately spent in brief waits */
};

static inline WaitingThread *waits_find(const Waits *waits, pid_t tid)
{
    return g_hash_table_lookup(waits->threads, GINT_TO_POINTER(tid));
}

static inline void waits_enqueue(Waits *waits, WaitingThread *waiting)
{
    if (waiting->link.data)
        return;
    waiting->link.data = waiting;
    g_queue_push_tail_link(&waits->queue, &waiting->link);
}

/* The place of a thread that waits for a processor with this stack, which may be 0. */
WaitPlace waits_runnable_place(const Waits *waits, uint32_t stack);

/* Tells that a wait of this length had ended by `time`. */
void waits_expect_more(const Waits *waits, uint64_t length_ns, uint64_t time);

void waits_share_unseen(const Waits *waits, WaitingThread *waiting);

/* Returns by how much the thread's life up to `time` exceeds its CPU time and its waits. */
int64_t waits_shortfall_ns(const WaitingThread *waiting, uint64_t time);

/* Under the poll tracker, brings the thread's counts of switches up to date. */
void wait_polls_count_switches(WaitingThread *waiting, uint64_t time);

/* Under the switch tracker, a CpuObserver's `switched`. */
void wait_switches_take(void *state, pid_t tid, CpuChange change, uint64_t time);

/* Adds the thread's new switches to its process's account. */
void waits_publish_switches(WaitingThread *waiting);
