/* Takes rings and pages from the channel's pools, without a lock that a killed thread could hold. */
#include "channel/ring_writer.h"

#include "base/bits.h"
#include "base/system_call.h"

#include <linux/futex.h>
#include <time.h>

enum { PAUSE_NS = 200000, DOORBELL_PAGES = RING_PAGES / 8 };

static void pause_for_reader(Channel *channel)
{
    static const struct timespec pause = {0, PAUSE_NS};
    channel_ring_doorbell(channel);
    system_call(SYS_nanosleep, &pause);
}

static bool count_narrow_ring(Channel *channel)
{
    if (__atomic_add_fetch(&channel->narrow_rings, 1, __ATOMIC_RELAXED) <= NARROW_RINGS)
        return true;
    __atomic_fetch_sub(&channel->narrow_rings, 1, __ATOMIC_RELAXED);
    return false;
}

static int take_ring(Channel *channel, bool is_narrow)
{
    if (is_narrow && !count_narrow_ring(channel))
        return -1;
    int index = bits_take_lowest(channel->used_rings, 0, CHANNEL_RINGS);
    if (is_narrow && index < 0)
        __atomic_fetch_sub(&channel->narrow_rings, 1, __ATOMIC_RELAXED);
    return index;
}

/* The lowest page keeps the memory in use small. */
static int take_page(Channel *channel, bool is_narrow)
{
    return is_narrow ? bits_take_lowest(channel->used_pages, 0, NARROW_PAGES)
                     : bits_take_lowest(channel->used_pages, NARROW_PAGES, CHANNEL_PAGES);
}

bool ring_open(RingWriter *writer, Channel *channel, RingOwner owner, bool waits)
{
    int index = take_ring(channel, owner.is_narrow);
    /* The rings of threads that have ended come back with a sweep, however late that is. The first
     * sweep to find none may have begun before this wait did. */
    uint32_t start = __atomic_load_n(&channel->vain_sweeps, __ATOMIC_RELAXED);
    while (index < 0 && waits && channel_is_open(channel) &&
           __atomic_load_n(&channel->vain_sweeps, __ATOMIC_RELAXED) - start < 2 &&
           !__atomic_load_n(&channel->unseen_threads, __ATOMIC_RELAXED)) {
        pause_for_reader(channel);
        index = take_ring(channel, owner.is_narrow);
    }
    if (index < 0)
        return false;
    Ring *ring = &channel->rings[index];
    ring->instance = owner.instance;
    ring->pid = owner.pid;
    ring->tid = owner.tid;
    ring->is_narrow = owner.is_narrow;
    __atomic_store_n(&ring->state, RING_LIVE, __ATOMIC_RELEASE);
    *writer = (RingWriter){
        .ring = ring, .channel = channel, .is_narrow = owner.is_narrow, .waits = waits};
    return true;
}

void ring_announce_end(RingWriter *writer)
{
    __atomic_store_n(&writer->ring->state, RING_ENDING, __ATOMIC_RELEASE);
}

void ring_abandon_record(RingWriter *writer)
{
    const Ring *ring = writer->ring;
    writer->head = ring->head;
    writer->at = writer->end = NULL;
    uint64_t number = writer->head / CHANNEL_PAGE_BYTES;
    if (number < ring->page_count) {
        uint8_t *page = writer->channel->pages[ring->pages[number % RING_PAGES]];
        writer->at = page + writer->head % CHANNEL_PAGE_BYTES;
        writer->end = page + CHANNEL_PAGE_BYTES;
    }
    __atomic_fetch_add(&writer->channel->abandoned_records, 1, __ATOMIC_RELAXED);
}

uint32_t ring_commit_and_await(RingWriter *writer)
{
    static const struct timespec patience = {0, 100L * PAUSE_NS};
    uint32_t *answer = &writer->ring->answer;
    __atomic_store_n(answer, 0, __ATOMIC_RELAXED);
    ring_commit(writer);
    while (!__atomic_load_n(answer, __ATOMIC_ACQUIRE) && channel_is_open(writer->channel)) {
        channel_ring_doorbell(writer->channel);
        system_call(SYS_futex, answer, FUTEX_WAIT, 0, &patience);
    }
    return __atomic_load_n(answer, __ATOMIC_ACQUIRE);
}

/* Committing the padding lets the reader give the page back. */
static void close_page(RingWriter *writer)
{
    if (writer->at == writer->end)
        return;
    *(uint16_t *)(void *)writer->at = RECORD_PADDING;
    writer->head += (uint64_t)(writer->end - writer->at);
    writer->at = writer->end;
    ring_commit(writer);
}

bool ring_narrow(RingWriter *writer)
{
    if (writer->is_narrow)
        return true;
    if (!count_narrow_ring(writer->channel))
        return false;
    close_page(writer);
    writer->ring->is_narrow = writer->is_narrow = true;
    return true;
}

bool ring_turn_page(RingWriter *writer)
{
    Channel *channel = writer->channel;
    Ring *ring = writer->ring;
    close_page(writer);
    uint64_t number = writer->head / CHANNEL_PAGE_BYTES;
    while (channel_is_open(channel)) {
        uint64_t held =
            number - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) / CHANNEL_PAGE_BYTES;
        int page = held < RING_PAGES ? take_page(channel, writer->is_narrow) : -1;
        if (page >= 0) {
            ring->pages[number % RING_PAGES] = (uint16_t)page;
            __atomic_store_n(&ring->page_count, number + 1, __ATOMIC_RELEASE);
            writer->at = channel->pages[page];
            writer->end = writer->at + CHANNEL_PAGE_BYTES;
            if (held == DOORBELL_PAGES)
                channel_ask_for_drain(channel);
            return true;
        }
        if (!writer->waits) {
            __atomic_fetch_add(&channel->lost_records, 1, __ATOMIC_RELAXED);
            return false;
        }
        pause_for_reader(channel);
    }
    return false;
}
