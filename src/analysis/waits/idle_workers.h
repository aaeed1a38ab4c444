/* Tells the sites where workers wait for work from the rest. */
#pragma once

#include "analysis/waits/wait_facts.h"
#include "tables/waits.h"

typedef struct WaitCaller {
    WaitState state;
    const char *function;
    const char *call;
    char *where;
    bool is_lock; /* the wait is for a mutex or a read-write lock */
    bool holds_lead;
    uint64_t threads;
    uint64_t total_ns;
    uint64_t parked_ns; /* of workers that have nothing to do here */
    uint64_t labels[WAITED_LABELS];
} WaitCaller;

/* What one thread waited at one site. */
typedef struct ThreadWait {
    uint32_t site;
    uint64_t process;
    uint64_t thread;
    uint64_t duration_ns;
} ThreadWait;

/* Counts the threads of each WaitCaller in `sites`, from one recording's ThreadWaits. */
void idle_workers_count(GArray *sites, Recording *recording, const GArray *waits);
/* Whether the site is one of idle workers. */
bool idle_workers_own(const WaitCaller *site);
