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
    bool follows_either; /* the waiter goes on as soon as one of the two has come */
    bool lapses_in_edge; /* a gain, if its thread is then in a wait that has a waker */
    uint64_t timeouts_ns;
} Happening;

/* How to take what the edges only suggest. */
typedef enum Presumption { PRESUME_LIKELY, PRESUME_NOTHING, PRESUME_EITHER_WAY } Presumption;

typedef struct Happenings {
    /* Of Happening. An item's `group` is its time, and its `time` is its thread times HAPPENING_KINDS, plus its kind. */
    Sorter *sorter;
    uint64_t lock_wait_ns; /* how long the threads waited for each other's locks */
    bool has_doubts;       /* so another Presumption may give others */
} Happenings;

/* `last_thread` gets no end. */
Happenings happenings_sort(const Query *query, Recording *recording, uint32_t last_thread,
                           Presumption presumption);
