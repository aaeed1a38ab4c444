/* How a program that is linked with libkymo finds its recorder.
 *
 * A variable or a descriptor would be seen by every program, linked or not. So the recorder leaves
 * a small System V segment, and libkymo looks for one whose root is itself or an ancestor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BEACON_MAGIC 0x6e6362656f6d796bULL
#define RUNTIME_JOIN_SYMBOL "kymo_runtime_join"

enum { BEACON_BYTES = 12007, BEACON_PATH_BYTES = 4096, MAX_KIND_LIST_BYTES = 4096 };

typedef struct Beacon {
    /* A static libkymo of any release reads these, so they and the size are fixed for good. */
    uint64_t magic;
    int32_t root_pid;
    uint32_t unreachable_programs; /* could not load the runtime */
    char runtime_path[BEACON_PATH_BYTES];

    int32_t channel_id;
    uint32_t last_event_id;
    uint64_t lost_events;
    uint64_t answered_ticks;         /* of the latest request that the recorder has carried out */
    char kinds[MAX_KIND_LIST_BYTES]; /* as --events gave them, or empty */

    /* Under KYMO_OUTPUT, the program tells the collector of its end. */
    bool is_collected;
    bool has_root_exited;
    bool is_last_exiting;
    int32_t exit_status;
    uint64_t user_ns;
    uint64_t system_ns;
} Beacon;

_Static_assert(sizeof(Beacon) <= BEACON_BYTES, "the size of the segment cannot grow");

struct KymoEvent;

/* What the runtime gives libkymo. Members may only be added. */
typedef struct RuntimeCalls {
    void (*declare)(struct KymoEvent *event);
    const void *(*call)(int call, const char *text, const void *data, uint64_t number);
} RuntimeCalls;

/* Takes the id of a beacon, or -1 to follow KYMO_OUTPUT. Returns NULL if nothing can record. */
typedef const RuntimeCalls *RuntimeJoin(int beacon_id);

/* Returns a zeroed beacon, which no one finds until it has its magic; or NULL with errno set. */
Beacon *beacon_create(int *id);

/* Returns the id of the nearest beacon of this user for the calling process, or -1. */
int beacon_find(void);

/* Returns NULL on failure. Detach it with shmdt. */
Beacon *beacon_attach(int id);

/* How many processes have it attached. */
unsigned long beacon_users(int id);
