/* The body of the records about locks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In the order of the states of the `kind` column. */
typedef enum LockKind {
    KIND_MUTEX,
    KIND_READ_LOCK,
    KIND_WRITE_LOCK,
    KIND_SPIN_LOCK,
    KIND_SEMAPHORE,
    KIND_CONDITION,
    KIND_BARRIER,
    KIND_JOIN,
    KIND_MONITOR,
    LOCK_KIND_COUNT,
} LockKind;

static inline bool lock_kind_has_holder(LockKind kind)
{
    return kind <= KIND_SEMAPHORE || kind == KIND_MONITOR;
}

typedef struct LockRecord {
    uint64_t address;
    uint32_t kind;
    /* RECORD_LOCK_WAIT: the thread that holds it, or 0. RECORD_LOCK_WAIT_END: an errno, or 0. */
    int32_t detail;
} LockRecord;
