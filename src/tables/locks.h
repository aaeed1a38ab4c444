/* The tables of waits on locks and conditions. */
#pragma once

#include "tables/schema.h"

enum {
    LOCK_TIME,
    LOCK_DURATION,
    LOCK_PROCESS,
    LOCK_THREAD,
    LOCK_STACK,
    LOCK_KIND, /* the states follow LockKind, of channel/lock_records.h */
    LOCK_CONTENDED,
    LOCK_OUTCOME,
    LOCK_ADDRESS,
    LOCK_SYMBOL,
    LOCK_FIRST_USE,
    LOCK_HOLDER_THREAD,
    LOCK_HOLDER_STACK,
    LOCK_COLUMN_COUNT,
};

typedef enum LockOutcome {
    LOCK_GRANTED,
    LOCK_TIMED_OUT,
    LOCK_INTERRUPTED,
    LOCK_UNFINISHED,
    LOCK_DEADLOCKED,
} LockOutcome;

/* Both have these columns, so that one filter fits both. */
extern const Table lock_waits_table;
extern const Table lock_blames_table;
