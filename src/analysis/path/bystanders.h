/* Finds the threads that woke no one, where no edges tell who did. */
#pragma once

#include "query/scan/scan.h"

enum { MOST_BLAMED = 16 };

/* A wait that is put down to the threads which stopped at its end. */
typedef struct BlamedWait {
    uint64_t start;
    uint64_t end;
    uint64_t thread;
    uint32_t wakers[MOST_BLAMED];
    size_t waker_count;
} BlamedWait;

/* Returns a set of thread ids, and adds to an array of BlamedWait. Only waits that begin by `until` count. */
GHashTable *bystanders_find(Recording *recording, uint64_t until, uint64_t wall_ns, GArray *blamed);
