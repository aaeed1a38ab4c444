/* Follows a ring from page to page, and gives back those that have been read. */
#include "channel/ring_reader.h"

#include "base/system_call.h"

#include <linux/futex.h>

#include "base/bits.h"

RingReader ring_reader_for(Channel *channel, size_t index)
{
    return (RingReader){channel, &channel->rings[index]};
}

static size_t page_of(const RingReader *reader, uint64_t number)
{
    return __atomic_load_n(&reader->ring->pages[number % RING_PAGES], __ATOMIC_RELAXED) %
           CHANNEL_PAGES;
}

static void return_pages(RingReader *reader, uint64_t count)
{
    for (; reader->returned_pages < count; reader->returned_pages++)
        bits_clear(reader->channel->used_pages, (int)page_of(reader, reader->returned_pages));
}

bool ring_refresh(RingReader *reader)
{
    uint64_t head = __atomic_load_n(&reader->ring->head, __ATOMIC_ACQUIRE);
    if (head - reader->tail <= (uint64_t)RING_PAGES * CHANNEL_PAGE_BYTES &&
        head % RECORD_ALIGNMENT == 0)
        reader->head = head;
    return reader->head != reader->tail;
}

const uint8_t *ring_peek_slowly(RingReader *reader, Record *header)
{
    for (;;) {
        uint64_t number = reader->tail / CHANNEL_PAGE_BYTES;
        if (reader->returned_pages < number) {
            return_pages(reader, number);
            __atomic_store_n(&reader->ring->tail, reader->tail, __ATOMIC_RELEASE);
        }
        uint64_t offset = reader->tail % CHANNEL_PAGE_BYTES;
        uint64_t left = reader->head - reader->tail;
        if (left > CHANNEL_PAGE_BYTES - offset)
            left = CHANNEL_PAGE_BYTES - offset;
        reader->at = reader->channel->pages[page_of(reader, number)] + offset;
        reader->end = reader->at + left;
        if (!left)
            return NULL;
        if (ring_has_record_in_hand(reader, header))
            return reader->at + sizeof *header;
        reader->damaged_pages += *(const uint16_t *)(const void *)reader->at != RECORD_PADDING;
        reader->tail += left;
    }
}

void ring_retire(RingReader *reader)
{
    Ring *ring = reader->ring;
    uint64_t page_count = __atomic_load_n(&ring->page_count, __ATOMIC_RELAXED);
    if (page_count - reader->returned_pages <= RING_PAGES)
        return_pages(reader, page_count);
    if (ring->is_narrow)
        __atomic_fetch_sub(&reader->channel->narrow_rings, 1, __ATOMIC_RELAXED);
    *ring = (Ring){0};
    bits_clear(reader->channel->used_rings, (int)(ring - reader->channel->rings));
}

void ring_answer(Ring *ring, uint32_t answer)
{
    __atomic_store_n(&ring->answer, answer, __ATOMIC_RELEASE);
    system_call(SYS_futex, &ring->answer, FUTEX_WAKE, 1);
}
