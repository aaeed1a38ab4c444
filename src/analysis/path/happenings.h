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
    bool has_blocked;
    bool may_be_woken;
    bool is_a_look;      /* a sum of brief waits that has the moment of its look */
    uint64_t stretch_ns; /* that a sum of brief waits is spread over; or 0 */
} Happening;

/* Returns a sorter of Happening. An item's `group` is its time, and its `time` is its thread times HAPPENING_KINDS,
 * plus its kind. `last_thread` gets no end. */
Sorter *happenings_sort(const Query *query, Recording *recording, uint32_t last_thread);
