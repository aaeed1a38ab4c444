/* The body of the records about OpenMP. Their kinds say what the two words mean. */
#pragma once

#include <stdint.h>

/* In the order of the states of the `kind` column. */
typedef enum OmpWaitKind {
    OMP_WAIT_BARRIER,
    OMP_WAIT_TASKWAIT,
    OMP_WAIT_TASKGROUP,
    OMP_WAIT_CRITICAL,
    OMP_WAIT_LOCK,
    OMP_WAIT_ORDERED,
    OMP_WAIT_ATOMIC,
    OMP_WAIT_KIND_COUNT,
} OmpWaitKind;

/* Why kymo sees no regions. */
typedef enum OmpRefusal {
    OMP_HAS_OTHER_TOOL,
    OMP_TOOLS_DISABLED,
    OMP_LACKS_CALLBACKS,
    OMP_USES_OLD_CALLS,
    OMP_REFUSAL_COUNT,
} OmpRefusal;

/* Regions and tasks have keys, which are unique in their process and never 0. */
typedef struct OmpRecord {
    uint64_t subject;
    uint64_t detail;
} OmpRecord;
