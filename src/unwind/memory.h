/* The unwinder's view of a thread's memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The return addresses that the kernel found by frame pointers at the moment of a sample. */
typedef struct FrameChain {
    uint64_t fp; /* of the frame that the first is in */
    size_t count;
    const uint8_t *words;
} FrameChain;

static inline uint64_t frame_chain_at(FrameChain chain, size_t index)
{
    uint64_t word;
    memcpy(&word, chain.words + index * sizeof word, sizeof word);
    return word;
}

typedef struct StackMemory {
    /* A window that is read directly: a copy of the stack, or the stack itself. */
    uint64_t start;
    uint64_t size;
    const uint8_t *bytes;
    /* Reads a word outside the window, or returns false. May be NULL. */
    bool (*read_outside)(void *context, uint64_t address, uint64_t *word);
    void *context;
    FrameChain chain;  /* may be empty */
    const void *saved; /* what a language has kept from the moment of a copy, or NULL */
} StackMemory;

static inline bool stack_memory_holds(const StackMemory *memory, uint64_t address)
{
    return memory->size >= sizeof(uint64_t) &&
           address - memory->start <= memory->size - sizeof(uint64_t);
}

static inline bool stack_memory_read(const StackMemory *memory, uint64_t address, uint64_t *word)
{
    if (!stack_memory_holds(memory, address))
        return memory->read_outside && memory->read_outside(memory->context, address, word);
    memcpy(word, memory->bytes + (address - memory->start), sizeof *word);
    return true;
}
