/* Waits on locks and conditions, and the part of each holder in them. */
#pragma once

#include "analysis/facts/facts.h"

/* A lock's name is its label, its symbol, or the call site of its first use. The waiter and the holder are
 * call sites. A wait in a deadlock has one more: that at which the lock's holder waits. */
enum { LOCKED_NAME, LOCKED_KIND, LOCKED_WAITER, LOCKED_HOLDER, LOCKED_STUCK_HOLDER, LOCKED_LABELS };

enum {
    LOCKED_WAIT,      /* for a holder */
    LOCKED_COUNT,     /* of those */
    LOCKED_COND_WAIT, /* for an event */
    LOCKED_EITHER_WAIT,
    LOCKED_LENGTH,
    LOCKED_BLAME, /* a fact that has it has the holder's stack, and no other value */
    LOCKED_VALUES,
};

extern const FactKind lock_facts;
