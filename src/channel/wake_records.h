/* The records of who wakes whom. Each side names an object by a key, and the recorder pairs them. */
#pragma once

#include <stdint.h>

typedef enum WakeObject {
    OBJECT_NONE,
    OBJECT_LOCK, /* up to the thread, the id is an address */
    OBJECT_CONDITION,
    OBJECT_SEMAPHORE,
    OBJECT_BARRIER,
    OBJECT_FUTEX,
    OBJECT_THREAD,
    OBJECT_PROCESS,  /* its pid */
    OBJECT_PIPE,     /* its inode; from here on they are streams */
    OBJECT_EVENTFD,  /* the kernel's number for it */
    OBJECT_PORTS,    /* of a local socket: its own, and in the next 16 bits its peer's */
    OBJECT_UNIX,     /* a socket's own inode */
    OBJECT_LISTENER, /* a port, or the hash of a path */
    WAKE_OBJECT_COUNT,
} WakeObject;

#define WAKE_ID_MASK ((1ULL << 52) - 1)
#define WAKE_IS_ROOM (1ULL << 52)     /* in a stream, as against data */
#define WAKE_IS_KILL WAKE_IS_ROOM     /* of a thread or a process, as against its end */
#define WAKE_IS_TAKING WAKE_IS_ROOM   /* of a lock that was free, as against its release */
#define WAKE_IS_SHARED (1ULL << 53)   /* the address means the same in other processes */
#define WAKE_IS_POLLED WAKE_IS_SHARED /* the child was asked for in vain since `idle_ticks` */
#define WAKE_IS_CLOSE (1ULL << 54)    /* it wakes no one unless it is the last */
#define WAKE_IS_TIMEOUT (1ULL << 55)  /* the wait ran into its time limit */

static inline uint64_t wake_key(WakeObject object, uint64_t id)
{
    return (uint64_t)object << 56 | (id & WAKE_ID_MASK);
}

static inline WakeObject wake_object(uint64_t key)
{
    return (WakeObject)(key >> 56);
}

enum { MAX_WAIT_KEYS = 4 };

/* It comes at the end of the wait, and may stop after any key. */
typedef struct WaitRecord {
    uint64_t start_ticks;
    uint64_t
        idle_ticks; /* since when the thread has done little but wait, in this call or others */
    uint64_t depth; /* an address on the stack, which is the same for each wait of one loop */
    uint64_t keys[MAX_WAIT_KEYS];
} WaitRecord;

/* One end of a connection. The other has the same meeting place and client. */
typedef struct PairRecord {
    uint64_t key;
    uint64_t place;
    int32_t client;
    uint32_t is_client;
} PairRecord;
