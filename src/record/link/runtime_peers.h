/* The processes and rings at the other end of the channel, from first record to last. Unless perf
 * does, it tells Tasks of their starts and ends. */
#pragma once

#include "channel/ring_reader.h"
#include "record/link/runtime_handler.h"

typedef struct OpenHandler {
    const RuntimeHandler *handler;
    void *state;
} OpenHandler;

/* One process, between a fork or exec and the next exec or its end. */
typedef struct Peer {
    uint32_t instance;
    pid_t pid;
    bool has_started; /* its RECORD_PROCESS_START has been read */
    bool is_forked;
    bool is_gone;
    bool was_replaced;
    bool has_warned_of_depth;
    uint32_t process;   /* the id, or 0 before the first record */
    uint64_t exit_time; /* of its last record, once it has called exit */
    char name[TASK_NAME_BYTES];
    /* Not the space that Tasks has: under perf, that one has moved on when a record is read. */
    AddressSpace *space;
    unsigned feed_count;
    void *states[MAX_RUNTIME_HANDLERS];
} Peer;

/* One ring. */
typedef struct Feed {
    RingReader reader;
    Record next; /* valid while `body` is not NULL */
    const uint8_t *body;
    Peer *peer;
    pid_t tid;
    uint32_t thread;  /* the id, or 0 before the first record */
    bool has_started; /* it has told of its thread's start, as a timer's ring does not */
    bool is_gone;
    uint64_t start_time;
    uint64_t name_check_time;
    uint32_t *stacks; /* by token, or NULL */
    GArray *frames;   /* of the stack that is being defined */
    ThreadStacks *interned;
    void *states[MAX_RUNTIME_HANDLERS];
} Feed;

typedef struct Peers {
    Session *session;
    Channel *channel;
    OpenHandler handlers[MAX_RUNTIME_HANDLERS];
    size_t handler_count;
    GPtrArray *feeds;
    GHashTable *by_instance;
    uint64_t known_rings[CHANNEL_RINGS / 64];
    uint64_t sweep_time;
    uint64_t damaged_pages;
    bool has_seen_any;
} Peers;

void peers_init(Peers *peers, Session *session, Channel *channel);

/* Forgets them all, whether they are gone or not. */
void peers_clear(Peers *peers, uint64_t time);

/* Adds a feed for each ring that has come into use. */
void peers_find_feeds(Peers *peers);

/* Takes a record of the start or end of a process or thread. */
void peers_take(Peers *peers, Feed *feed, Cursor body, uint64_t time);

/* Gives the feed and its peer their ids. Call it before a feed's first event. */
void peers_identify(Peers *peers, Feed *feed, uint64_t time);

/* Looks for threads and processes that are gone, and takes back the rings that have been read. */
void peers_sweep(Peers *peers, uint64_t time, bool is_last);
