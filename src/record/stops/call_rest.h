/* What a thread has to do, once it is let go, to make up for a stop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { MAX_REST_STEPS = 3, ENDS_REST = INT32_MIN };

/* One call. The instructions that make it read the fields up to `message`. */
typedef struct RestStep {
    uint64_t
        count_address; /* of the 32 bits that it adds to, or 0 for the result of the cut call */
    uint32_t before;   /* what those hold by then */
    int32_t whole;     /* the result on which the next step follows, or ENDS_REST */
    int64_t number;
    uint64_t second; /* of the arguments */
    uint64_t third;
    struct msghdr message; /* pieces, if it has any; a NULL msg_iov stands for the rest's `piece` */
} RestStep;

typedef struct RestOfCall {
    uint64_t arguments[6]; /* but for the steps' own */
    struct iovec piece;    /* what is left of the one in which the cut fell */
    RestStep steps[MAX_REST_STEPS];
    size_t step_count;
} RestOfCall;

/* The caller holds the thread in a stop. */
bool write_below_stack(pid_t tid, uint64_t address, const void *bytes, size_t size);
