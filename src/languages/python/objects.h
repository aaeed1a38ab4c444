/* Reads CPython's objects through a walk's memory. Any address may be garbage. Async-signal-safe. */
#pragma once

#include "languages/python/interpreter.h"
#include "unwind/memory.h"

typedef struct ObjectReader {
    const Interpreter *interpreter;
    const StackMemory *memory;
    bool has_failed; /* a read has, and gave 0 */
} ObjectReader;

static inline uint64_t object_word(ObjectReader *reader, uint64_t address)
{
    uint64_t word;
    if (address >= 4096 && address % sizeof word == 0 &&
        stack_memory_read(reader->memory, address, &word))
        return word;
    reader->has_failed = true;
    return 0;
}

/* Gives the bytes from `address` to the end of its word, lowest first. Cast it to the field's type. */
static inline uint64_t object_part(ObjectReader *reader, uint64_t address)
{
    return object_word(reader, address & -(uint64_t)8) >> (address % 8 * 8);
}

static inline uint64_t object_field(ObjectReader *reader, uint64_t object, PythonField field)
{
    if (object && object % 8 == 0)
        return object_part(reader, object + reader->interpreter->at[field]);
    reader->has_failed = true;
    return 0;
}

/* From 3.14 on, the references in a frame have tags in their low bits. */
static inline uint64_t object_untagged(uint64_t reference)
{
    return reference & ~(uint64_t)3;
}

/* The contents of a str or a bytes object. */
typedef struct ObjectText {
    uint64_t address;
    uint64_t bytes;
    uint32_t width; /* of a character: 1, 2 or 4 */
} ObjectText;

/* An instance of a subclass of str gives an empty text. */
ObjectText object_text(ObjectReader *reader, uint64_t object);
ObjectText object_bytes(ObjectReader *reader, uint64_t object);

/* Copies the first `most_bytes`, a multiple of 4, or all if that is less. Returns how many. */
size_t object_copy_text(ObjectReader *reader, ObjectText text, uint8_t *out, size_t most_bytes);

bool object_text_equals(ObjectReader *reader, uint64_t object, const char *ascii);

/* Returns the value that an instance of a class has under a name, or 0. */
uint64_t object_attribute(ObjectReader *reader, uint64_t object, const char *name);
