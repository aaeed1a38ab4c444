/* Strings, and the ways in which each version stores an instance's attributes. */
#include "languages/python/objects.h"

enum { KIND_MASK = 7, IS_COMPACT = 1 << 3, IS_ASCII = 1 << 4, MOST_TEXT_BYTES = 1 << 30 };
enum { HAS_INLINE_VALUES = 1 << 2, HAS_MANAGED_DICT = 1 << 4 };
enum { WORD = sizeof(uint64_t), MOST_ATTRIBUTES = 128, MOST_NAME_BYTES = 32 };

static ObjectText checked(ObjectReader *reader, ObjectText text)
{
    reader->has_failed |= text.bytes > MOST_TEXT_BYTES;
    return reader->has_failed ? (ObjectText){.width = 1} : text;
}

ObjectText object_text(ObjectReader *reader, uint64_t object)
{
    const uint32_t *at = reader->interpreter->at;
    uint64_t state = object_field(reader, object, PY_TEXT_STATE) >> at[PY_TEXT_KIND_SHIFT];
    uint32_t width = state & KIND_MASK;
    reader->has_failed |= width != 1 && width != 2 && width != 4;
    uint64_t length = state & IS_COMPACT ? object_field(reader, object, PY_TEXT_LENGTH) : 0;
    return checked(
        reader,
        (ObjectText){object + at[state & IS_ASCII ? PY_TEXT_ASCII_DATA : PY_TEXT_OTHER_DATA],
                     length * width, width});
}

ObjectText object_bytes(ObjectReader *reader, uint64_t object)
{
    return checked(reader, (ObjectText){object + reader->interpreter->at[PY_BYTES_DATA],
                                        object_field(reader, object, PY_OBJECT_SIZE), 1});
}

size_t object_copy_text(ObjectReader *reader, ObjectText text, uint8_t *out, size_t most_bytes)
{
    size_t size = text.bytes < most_bytes ? text.bytes : most_bytes;
    for (size_t at = 0; at < size && !reader->has_failed; at += WORD) {
        uint64_t word = object_word(reader, text.address + at);
        memcpy(out + at, &word, size - at < WORD ? size - at : WORD);
    }
    return reader->has_failed ? 0 : size;
}

bool object_text_equals(ObjectReader *reader, uint64_t object, const char *ascii)
{
    ObjectText text = object_text(reader, object);
    uint8_t copy[MOST_NAME_BYTES];
    return text.width == 1 && text.bytes == strlen(ascii) &&
           object_copy_text(reader, text, copy, sizeof copy) == text.bytes &&
           memcmp(copy, ascii, text.bytes) == 0;
}

/* `values` is 0 where each entry holds its own. */
static uint64_t find_value(ObjectReader *reader, uint64_t keys, uint64_t values, const char *name)
{
    const Interpreter *interpreter = reader->interpreter;
    uint64_t size = object_field(reader, keys, PY_KEYS_SIZE);
    bool is_old = interpreter->minor < 11;
    uint64_t index_bytes = !is_old ? 1ULL << (size & 31) : size <= 128 ? size : 2 * size;
    bool has_hashes = is_old || !(uint8_t)object_field(reader, keys, PY_KEYS_KIND);
    uint64_t entry =
        keys + interpreter->at[PY_KEYS_INDICES] + index_bytes + (has_hashes ? WORD : 0);
    uint64_t count = object_field(reader, keys, PY_KEYS_COUNT);
    for (uint64_t i = 0; i < count && i < MOST_ATTRIBUTES && !reader->has_failed; i++) {
        uint64_t key = object_word(reader, entry);
        if (key && object_text_equals(reader, key, name))
            return object_word(reader, values ? values + interpreter->at[PY_VALUES_ITEMS] + i * WORD
                                              : entry + WORD);
        entry += has_hashes ? 3 * WORD : 2 * WORD;
    }
    return 0;
}

uint64_t object_attribute(ObjectReader *reader, uint64_t object, const char *name)
{
    int minor = reader->interpreter->minor;
    uint64_t type = object_field(reader, object, PY_OBJECT_TYPE);
    uint64_t flags = object_field(reader, type, PY_TYPE_FLAGS);
    uint64_t dict = 0;
    uint64_t values = 0;
    if (minor < 11 || !(flags & HAS_MANAGED_DICT)) {
        dict = object_word(reader, object + object_field(reader, type, PY_TYPE_DICT));
    } else {
        dict =
            object_word(reader, object - (reader->interpreter->is_free_threaded ? WORD : 3 * WORD));
        if (minor == 11 && !dict)
            values = object_word(reader, object - 4 * WORD);
        else if (minor == 12 && dict % 2)
            values = dict + 1;
        else if (minor > 12 && !dict && flags & HAS_INLINE_VALUES)
            values = object + object_field(reader, type, PY_TYPE_BYTES);
    }
    if (values)
        return find_value(reader, object_field(reader, type, PY_TYPE_KEYS), values, name);
    return find_value(reader, object_field(reader, dict, PY_DICT_KEYS),
                      object_field(reader, dict, PY_DICT_VALUES), name);
}
