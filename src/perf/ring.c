/* The reader's side of the protocol that perf_event_open(2) describes under "MMAP layout". */
#include "perf/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_event_open(struct perf_event_attr *attributes, pid_t task, int cpu)
{
    attributes->size = sizeof *attributes;
    return (int)syscall(SYS_perf_event_open, attributes, task, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_ring_map(PerfRing *ring, size_t size)
{
    size_t page_bytes = (size_t)getpagesize();
    uint8_t *memory =
        mmap(NULL, page_bytes + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (memory == MAP_FAILED)
        return false;
    ring->control = (void *)memory;
    ring->data = memory + page_bytes;
    ring->size = size;
    return true;
}

void perf_ring_close(PerfRing *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    if (ring->fd >= 0)
        close(ring->fd);
    *ring = (PerfRing){.fd = -1};
}

size_t perf_ring_refresh(PerfRing *ring)
{
    /* Acquire: the records up to the head are whole before they are read. */
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    return ring->size - (ring->head - ring->tail);
}

/* Records are aligned to 8 bytes, so no word of one wraps round. */
static const void *word_at(const PerfRing *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

uint64_t perf_ring_next_time(const PerfRing *ring)
{
    if (ring->tail == ring->head)
        return UINT64_MAX;
    const struct perf_event_header *header = word_at(ring, ring->tail);
    size_t offset = header->type == PERF_RECORD_SAMPLE ? sizeof *header + 2 * sizeof(uint32_t)
                                                       : header->size - sizeof(uint64_t);
    return *(const uint64_t *)word_at(ring, ring->tail + offset);
}

uint32_t perf_ring_next_type(const PerfRing *ring)
{
    return ((const struct perf_event_header *)word_at(ring, ring->tail))->type;
}

PerfRecord perf_ring_peek(const PerfRing *ring, uint64_t scratch[PERF_MAX_RECORD_BYTES / 8])
{
    const struct perf_event_header *header = word_at(ring, ring->tail);
    size_t before_end = ring->size - (ring->tail & (ring->size - 1));
    Cursor bytes = cursor_over(header, header->size);
    if (header->size > before_end) {
        memcpy(scratch, header, before_end);
        memcpy((uint8_t *)scratch + before_end, ring->data, header->size - before_end);
        bytes = cursor_over(scratch, header->size);
    }
    return perf_record_take(&bytes);
}

void perf_ring_prefetch_after(const PerfRing *ring, const PerfRecord *record)
{
    enum { LINE_BYTES = 64, MOST_BYTES = 12 * LINE_BYTES };
    uint64_t start = ring->tail + sizeof(struct perf_event_header) + cursor_left(&record->body);
    for (uint64_t at = start; at < ring->head && at < start + MOST_BYTES; at += LINE_BYTES)
        __builtin_prefetch(word_at(ring, at));
}

void perf_ring_release(PerfRing *ring, const PerfRecord *record)
{
    ring->tail += sizeof(struct perf_event_header) + cursor_left(&record->body);
    /* Release: the record has been read before the kernel may write over it. */
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
