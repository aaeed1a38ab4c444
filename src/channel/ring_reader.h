/* The reading end of a ring. The program can write over the channel, so no byte is trusted. */
#pragma once

#include "channel/channel.h"

typedef struct RingReader {
    Channel *channel;
    Ring *ring;
    uint64_t tail;
    uint64_t head;
    const uint8_t *at; /* the records in hand: those of one page, up to the head */
    const uint8_t *end;
    uint64_t returned_pages;
    uint64_t damaged_pages; /* skipped, since they made no sense */
} RingReader;

RingReader ring_reader_for(Channel *channel, size_t index);

/* Takes in what the writer has committed by now. Returns whether anything is unread. */
bool ring_refresh(RingReader *reader);

/* Private to ring_peek. */
const uint8_t *ring_peek_slowly(RingReader *reader, Record *header);

/* Private to ring_peek. */
static inline bool ring_has_record_in_hand(const RingReader *reader, Record *header)
{
    size_t left = (size_t)(reader->end - reader->at);
    if (left < sizeof *header)
        return false;
    __builtin_prefetch(reader->at + 12 * CACHE_LINE_BYTES);
    const volatile Record *record = (const void *)reader->at;
    uint16_t kind = header->kind = record->kind;
    uint16_t size = header->size = record->size;
    header->stack = record->stack;
    header->ticks = record->ticks;
    return kind != RECORD_PADDING && kind < RECORD_KIND_COUNT && size >= sizeof *header &&
           size <= left && size % RECORD_ALIGNMENT == 0;
}

/* Copies the next record's header and returns its body, or returns NULL if there is none.
 * The body is valid until the next call. */
static inline const uint8_t *ring_peek(RingReader *reader, Record *header)
{
    return ring_has_record_in_hand(reader, header) ? reader->at + sizeof *header
                                                   : ring_peek_slowly(reader, header);
}

/* Steps over the record that ring_peek gave. */
static inline void ring_skip(RingReader *reader, const Record *header)
{
    reader->at += header->size;
    reader->tail += header->size;
}

/* Gives the ring and its pages back to the pools. Its writer must be gone. */
void ring_retire(RingReader *reader);

/* Wakes a writer that is in ring_commit_and_await. `answer` is not 0. */
void ring_answer(Ring *ring, uint32_t answer);
