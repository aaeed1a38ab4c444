/* The bodies of the records about input and output. */
#pragma once

#include <stdint.h>

/* In the order of the states of the `call` column. */
typedef enum IoCall {
    CALL_OPEN,
    CALL_CLOSE,
    CALL_READ,
    CALL_WRITE,
    CALL_SEEK,
    CALL_SYNC,
    CALL_DUP,
    CALL_PIPE,
    CALL_SOCKET,
    CALL_ACCEPT,
    CALL_CONNECT,
    CALL_SEND,
    CALL_RECEIVE,
    CALL_COPY,
    CALL_LIST,
    CALL_MKDIR,
    CALL_REMOVE,
    CALL_RENAME,
    CALL_COPY_SOURCE, /* no state of its own: the other end of a copy */
} IoCall;

/* Says what a descriptor refers to. The peer's socket address follows, and then the text of the
 * descriptor's link in /proc. */
typedef struct DescriptorRecord {
    int32_t fd;
    uint32_t token;  /* calls repeat it, since the number may be reused while one is blocked */
    int32_t same_as; /* a descriptor of the same opening, or -1 */
    uint32_t magic;  /* of the file system */
    uint32_t socket_type;
    uint32_t address_bytes;
} DescriptorRecord;

/* A socket address follows, or else a path, if the call named one. */
typedef struct IoRecord {
    uint64_t start_ticks;
    int64_t result; /* bytes moved, or the negated errno */
    int32_t fd;
    uint32_t token;
    uint32_t call;
    uint32_t address_bytes;
} IoRecord;
