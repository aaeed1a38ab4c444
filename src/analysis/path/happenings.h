/* What the replay of a run takes in turn: each thread's samples, waits, edges and end. */
#pragma once

#include "query/query.h"
#include "util/sorter.h"

/* Those of one thread at one moment come in this order. */
typedef enum HappeningKind {
    RESUMES,
    GAINS,
    STOPS_WAITING,
    WAKES,
    BLOCKS,
    BEGINS_WAITING,
    ENDS,
    HAPPENING_KINDS
} HappeningKind;

typedef struct Happening {
    uint64_t subject;  /* the number of an edge, or a stack */
    int64_t length_ns; /* for an edge, by how much the waker came after the waiter */
    uint32_t process;
    bool is_start;
    bool is_lock;
    bool has_blocked;
    bool may_leave_waker;     /* at best, the waiter goes on without it */
    bool may_follow_waker;    /* at best, it goes on as soon as that has come */
    bool is_blind;            /* a wait that no edge may end, and that is there only for a bound */
    bool is_turn;             /* such a wait is as brief as a few samples */
    bool lapses_in_edge;      /* a gain, if its thread is then in a wait that has a waker */
    uint64_t waiter_slack_ns; /* by how much more it could have come sooner */
    uint64_t waker_slack_ns;
} Happening;

typedef enum Outlook { OUTLOOK_USUAL, OUTLOOK_WORST, OUTLOOK_BEST } Outlook;

/* How to take what the edges leave open. */
typedef struct Reading {
    Outlook outlook;
    bool doubts_blind_waits;
    bool spares_computing; /* only waits get shorter */
} Reading;

typedef struct Happenings {
    /* Of Happening. An item's `group` is its time, and its `time` is its thread times HAPPENING_KINDS, plus its kind. */
    Sorter *sorter;
    uint64_t lock_wait_ns; /* how long the threads waited for each other's locks */
    bool has_doubts;       /* about a join or a loop, so another Outlook may give other savings */
} Happenings;

/* `last_thread` gets no end. */
Happenings happenings_sort(const Query *query, Recording *recording, uint32_t last_thread,
                           Reading reading);
