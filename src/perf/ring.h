/* One perf event and the ring through which the kernel sends its records. Every event here samples
 * TID and TIME and nothing before them, with sample_id_all, so that each record has a time. */
#pragma once

#include "perf/record.h"

/* A record's size is a 16-bit field. */
enum { PERF_MAX_RECORD_BYTES = 1 << 16 };

typedef struct PerfRing {
    int fd;
    int cpu;
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    uint64_t head; /* as of the last perf_ring_refresh */
    uint64_t tail;
} PerfRing;

/* Returns a descriptor, or -1 with errno set. */
int perf_event_open(struct perf_event_attr *attributes, pid_t task, int cpu);

/* Maps `size` bytes, a power of two, for ring->fd. Returns false with errno set. */
bool perf_ring_map(PerfRing *ring, size_t size);

/* Unmaps the ring and closes its event, as far as they are open. */
void perf_ring_close(PerfRing *ring);

/* Takes in what the kernel has written so far. Returns how many bytes of the ring are free. */
size_t perf_ring_refresh(PerfRing *ring);

/* Returns the time of the next record, or UINT64_MAX if there is none. */
uint64_t perf_ring_next_time(const PerfRing *ring);

/* There must be a next record. */
uint32_t perf_ring_next_type(const PerfRing *ring);

/* Returns the next record: in place, or in `scratch` if it wraps round the end. */
PerfRecord perf_ring_peek(const PerfRing *ring, uint64_t scratch[PERF_MAX_RECORD_BYTES / 8]);

/* Starts to load the record after the one that was peeked at, which another processor wrote. */
void perf_ring_prefetch_after(const PerfRing *ring, const PerfRecord *record);

/* Gives the room of the record that was peeked at back to the kernel. */
void perf_ring_release(PerfRing *ring, const PerfRecord *record);
