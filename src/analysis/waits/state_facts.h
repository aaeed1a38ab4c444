/* What each thread was doing: running, runnable or blocked. */
#pragma once

#include "analysis/facts/facts.h"
#include "tables/waits.h"

#define NAME_NO_THREAD "[no thread]"

enum {
    DOING_THREAD,
    DOING_PROCESS,
    DOING_CAUSE, /* of a blocked thread; the texts end here */
    DOING_OWNER, /* different for each thread of each program in each recording */
    DOING_PID,
    DOING_TID,
    DOING_LIFETIME,
    DOING_LABELS,
};

/* The time in each WaitState follows these. */
enum { DOING_WALL, DOING_RUNNING, DOING_BLOCKED, DOING_FIRST_STATE };

extern const FactKind state_facts;
