/* Waits by their sites, and which of those hold only idle workers. */
#pragma once

#include "analysis/facts/facts.h"

enum {
    WAITED_CAUSE,
    WAITED_WHERE,    /* "call < function < its callers" */
    WAITED_FUNCTION, /* the innermost of the program's own */
    WAITED_CALL,     /* what that called in a system library, if anything */
    WAITED_WAKER,    /* the texts end here */
    WAITED_IS_IDLE,  /* over the whole run, the site's threads are workers that wait for work */
    WAITED_DISCOUNT, /* how many times less its time matters for that */
    WAITED_LABELS,
};

enum { WAITED_TIME, WAITED_COUNT, WAITED_VALUES };

extern const FactKind wait_facts;
