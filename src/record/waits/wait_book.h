/* One thread's waits, held until they are settled into rows.
 *
 * A wait that falls between two looks at the thread has a length, but no stack. Looks are samples
 * of such waits: one that catches a brief wait claims the time since the look before for its
 * stack. The unseen time is then shared among the claims.
 *
 * A book that `keeps_times` sums nothing whose time it knows. Each claim is then a sample at its look's moment, so that it
 * falls in the zone that the thread was in, and in the wait that a waker ended. */
#pragma once

#include "tables/waits.h"

typedef struct WaitPlace {
    uint32_t stack;
    WaitState state;
} WaitPlace;

typedef struct WaitEntry {
    WaitPlace place;
    uint64_t time; /* 0 for a sum that may lie anywhere in the book */
    uint64_t duration_ns;
    uint64_t count;
    uint64_t claim_ns;
    uint64_t stretch_ns; /* a sum that has a time lies in this long from then on */
} WaitEntry;

/* Zeroed memory is an empty book. */
typedef struct WaitBook {
    GArray *spans; /* of WaitEntry, or NULL */
    GArray *sums;
    uint64_t unseen_ns;
    uint64_t unseen_count;
    uint64_t total_ns; /* these two include what has been settled */
    uint64_t runnable_ns;
    bool keeps_times;
} WaitBook;

void wait_book_clear(WaitBook *book);

/* Adds a wait, or a piece of one. It is summed if it is brief, or if `time` is 0. */
void wait_book_add(WaitBook *book, WaitPlace place, uint64_t time, uint64_t duration_ns,
                   uint64_t count);
void wait_book_add_unseen(WaitBook *book, uint64_t duration_ns, uint64_t count);

/* Adds waits that lay somewhere from `start` to `end`. */
void wait_book_add_within(WaitBook *book, WaitPlace place, uint64_t start, uint64_t end,
                          uint64_t duration_ns);

/* `time` is that of the look, or 0. */
void wait_book_claim(WaitBook *book, WaitPlace place, uint64_t time, uint64_t claim_ns);

/* Removes up to this much of what is held, the least certain first. */
void wait_book_take_back(WaitBook *book, uint64_t duration_ns);

/* Shares the unseen time among the claims. What they do not bear out goes to `rest`. */
void wait_book_share_unseen(WaitBook *book, WaitPlace rest);

/* Turns this much of the ends of blocked waits into runnable time, with the stacks that `label`
 * makes of theirs: a thread that was woken had to wait for a processor. */
void wait_book_mark_woken(WaitBook *book, uint64_t duration_ns,
                          uint32_t (*label)(void *context, uint32_t stack), void *context);

typedef void WaitVisitor(void *context, const WaitEntry *entry, bool is_sum);

/* Hands over every entry that has a duration, and keeps only the claims that are still open. The sums
 * are of the time from `start` to `end`, and are shared among its stretches between long waits. */
void wait_book_empty(WaitBook *book, uint64_t start, uint64_t end, WaitVisitor *visit,
                     void *context);
