/* The writing end of a ring. Owner thread only; async-signal-safe; leaves errno alone. */
#pragma once

#include "channel/channel.h"

typedef struct RingWriter {
    uint8_t *at; /* in the current page */
    uint8_t *end;
    uint64_t head;
    Ring *ring;
    Channel *channel;
    bool is_narrow;
    bool waits; /* for room, as long as the recorder lives; if not, a record is lost and counted */
} RingWriter;

typedef struct RingOwner {
    uint32_t instance;
    int pid;
    int tid;
    bool is_narrow;
} RingOwner;

/* Takes an unused ring. Returns false if there is none. */
bool ring_open(RingWriter *writer, Channel *channel, RingOwner owner, bool waits);

/* Leaves the current page, and takes only narrow ones from now on. Call it between records.
 * Returns false if there are too many narrow rings. */
bool ring_narrow(RingWriter *writer);

/* Lets the reader take the ring back once the thread is gone. */
void ring_announce_end(RingWriter *writer);

/* Goes back to the last commit, from any point in a call that was left by longjmp. */
void ring_abandon_record(RingWriter *writer);

/* Commits a record that asks a question. Returns the answer, or 0 if the recorder is gone. */
uint32_t ring_commit_and_await(RingWriter *writer);

enum { PREFETCH_BYTES = 16 * CACHE_LINE_BYTES };

/* For x86-64 in general, compilers give a prefetch that leaves the line shared. */
static inline void prefetch_to_write(const uint8_t *address)
{
#if defined(__x86_64__)
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Private to ring_reserve. */
bool ring_turn_page(RingWriter *writer);

/* Returns a record with its kind and size filled in, or NULL if there is no room. The reader sees
 * nothing until ring_commit. `body_bytes` is at most MAX_RECORD_BODY_BYTES. */
static inline Record *ring_reserve(RingWriter *writer, RecordKind kind, size_t body_bytes)
{
    size_t size = (sizeof(Record) + body_bytes + RECORD_ALIGNMENT - 1) & -(size_t)RECORD_ALIGNMENT;
    if (__builtin_expect((size_t)(writer->end - writer->at) < size, 0) && !ring_turn_page(writer))
        return NULL;
    Record *record = (Record *)(void *)writer->at;
    /* The line was last in the reader's cache. */
    prefetch_to_write(writer->at + PREFETCH_BYTES);
    record->kind = kind;
    record->size = (uint16_t)size;
    writer->at += size;
    writer->head += size;
    return record;
}

static inline void ring_commit(RingWriter *writer)
{
    __atomic_store_n(&writer->ring->head, writer->head, __ATOMIC_RELEASE);
}
