/* The memory that the recorder shares with every process of the program.
 *
 * It is a System V segment: a number finds it, it needs no descriptor and no file system, and the
 * kernel removes it with its last user. Each ring has one writing thread. A ring borrows its pages
 * from a common pool, so a busy thread has megabytes and an idle one has a page.
 *
 * A process that is short of address space maps only the start of the segment. Its rings are called
 * narrow, and have the first pages as a pool of their own. */
#pragma once

#include "channel/records.h"

#include <limits.h>
#include <pthread.h>
#include <stddef.h>

#define CHANNEL_VARIABLE "KYMO_CHANNEL" /* holds the id of the segment */
#define CHANNEL_MAGIC 0x6c6e68636f6d796bULL

enum {
    CHANNEL_VERSION = 3,
    CHANNEL_RINGS = 4096,
    NARROW_RINGS = 256,
    /* Each pool has more pages than rings, so idle rings can never hold them all. */
    NARROW_PAGES = NARROW_RINGS + 128,
    CHANNEL_PAGES = NARROW_PAGES + CHANNEL_RINGS + 512,
    CHANNEL_PAGE_BYTES = 8192,
    RING_PAGES = 256,
    CACHE_LINE_BYTES = 64,
};

typedef enum RingState {
    RING_UNUSED,
    RING_LIVE,
    RING_ENDING, /* its thread is about to exit, but may write until it has */
} RingState;

/* Positions count bytes from the ring's start. No record crosses a page. */
typedef struct Ring {
    _Alignas(CACHE_LINE_BYTES) uint64_t head; /* stored with release by the writer */
    uint64_t page_count;                      /* borrowed so far */
    _Alignas(CACHE_LINE_BYTES) uint64_t tail; /* stored with release by the reader */
    _Alignas(CACHE_LINE_BYTES) uint32_t state;
    uint32_t instance; /* tells processes apart: fork and exec each make a new one */
    int32_t pid;
    int32_t tid;
    uint32_t is_narrow;
    uint32_t
        answer; /* a futex; the writer clears it before a record that asks, and waits for the reader to set it */
    uint16_t pages[RING_PAGES];
} Ring;

typedef struct Channel {
    uint64_t magic;
    uint32_t version;
    uint32_t kind_count;
    uint64_t size;

    int32_t id; /* what channel_attach takes */
    ChannelSettings settings;
    bool counts_cycles;
    int64_t time_offset_ns; /* of the recorder's time namespace */
    uint64_t pid_namespace; /* the inode of the recorder's */
    int32_t only_parent;    /* if not 0, only the first child of this process is recorded */
    int32_t only_pid;       /* that child, once it has started */
    char runtime_path[PATH_MAX];

    pthread_mutex_t presence; /* robust, and held by the recorder for as long as it reads */
    uint32_t doorbell;        /* a futex; 1 asks for a drain */
    bool is_hurrying;         /* the recorder drains so often that no one need ask for it */
    bool has_tracer;          /* some process of the program has called ptrace */
    uint32_t last_instance;
    int32_t narrow_rings; /* in use */
    uint32_t vain_sweeps; /* how often the recorder has looked for rings to free, and found none */
    uint64_t lost_records;
    uint64_t abandoned_records;
    uint64_t unseen_threads;    /* for want of a ring or of memory */
    uint64_t homeless_threads;  /* started with no memory; those that reach a hook are unseen too */
    uint64_t foreign_processes; /* in another pid namespace */

    _Alignas(CACHE_LINE_BYTES) uint64_t used_rings[CHANNEL_RINGS / 64];
    _Alignas(CACHE_LINE_BYTES) uint64_t used_pages[CHANNEL_PAGES / 64];
    Ring rings[CHANNEL_RINGS];
    _Alignas(4096) uint8_t pages[CHANNEL_PAGES][CHANNEL_PAGE_BYTES];
} Channel;

/* For the recorder, whose calling thread must live until channel_close. Returns NULL with errno
 * set. `id` gets what channel_attach takes. */
Channel *channel_create(int *id);
void channel_close(Channel *channel);

/* Blocks until the doorbell is rung, and resets it. */
void channel_await_doorbell(Channel *channel);

/* The rest is async-signal-safe, and leaves errno alone. */

/* Returns NULL unless the segment is an open channel of this very layout. */
Channel *channel_attach(int id);

/* Whether the recorder lives and reads. */
bool channel_is_open(const Channel *channel);

void channel_ring_doorbell(Channel *channel);

/* Rings it unless the recorder will soon drain anyway. */
void channel_ask_for_drain(Channel *channel);

/* Returns the inode of the caller's pid namespace, or 0. */
uint64_t own_pid_namespace(void);
