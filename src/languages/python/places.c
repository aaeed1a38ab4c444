/* Describes an instruction while its code object is alive, since that may be freed at any time after. */
#include "languages/python/places.h"

#include "base/hash.h"
#include "languages/python/lines.h"

enum { WORD = sizeof(uint64_t), STAMPED_BYTES = 6 * WORD };

typedef struct Description {
    PlaceRecord place;
    uint8_t characters[MAX_PYTHON_NAME_BYTES + MAX_PYTHON_FILE_BYTES + WORD];
} Description;

/* Hashes the end of a text, which is where names and paths differ. */
static uint64_t stamp_text(ObjectReader *reader, ObjectText text, uint64_t hash)
{
    uint64_t at = text.bytes > STAMPED_BYTES ? (text.bytes - STAMPED_BYTES) & -(uint64_t)WORD : 0;
    for (; at < text.bytes; at += WORD) {
        uint64_t spare_bytes = at + WORD > text.bytes ? at + WORD - text.bytes : 0;
        hash = hash_product(hash, object_word(reader, text.address + at) << 8 * spare_bytes);
    }
    return hash + text.bytes;
}

uint64_t python_code_stamp(ObjectReader *reader, uint64_t code)
{
    uint64_t name = object_field(reader, code, PY_CODE_NAME);
    /* From 3.12 on each has a number of its own, until an interpreter has made 2^32. */
    uint32_t version = reader->interpreter->minor >= 12
                           ? (uint32_t)object_field(reader, code, PY_CODE_VERSION)
                           : 0;
    if (version)
        return hash_product(name, version);
    uint64_t stamp = (uint32_t)object_field(reader, code, PY_CODE_FIRST_LINE);
    stamp = stamp_text(reader, object_text(reader, name), stamp);
    stamp =
        stamp_text(reader, object_text(reader, object_field(reader, code, PY_CODE_FILE)), stamp);
    return stamp_text(reader, object_bytes(reader, object_field(reader, code, PY_CODE_LINES)),
                      stamp);
}

/* A program that is not position-independent may have its own copy of the type. */
static bool is_code(ObjectReader *reader, uint64_t object)
{
    uint64_t type = object_field(reader, object, PY_OBJECT_TYPE);
    if (type == reader->interpreter->code_type)
        return true;
    uint64_t name = object_field(reader, type, PY_TYPE_NAME);
    for (size_t i = 0; i < sizeof "code"; i++)
        if ((char)object_part(reader, name + i) != "code"[i])
            return false;
    return true;
}

/* Returns the size, after the key has been set. */
static size_t describe(ObjectReader *reader, ObjectText name, ObjectText file, Description *out)
{
    PlaceRecord *place = &out->place;
    place->name_width = (uint8_t)name.width;
    place->file_width = (uint8_t)file.width;
    place->name_bytes =
        (uint16_t)object_copy_text(reader, name, out->characters, MAX_PYTHON_NAME_BYTES);
    place->file_bytes = (uint16_t)object_copy_text(
        reader, file, out->characters + place->name_bytes, MAX_PYTHON_FILE_BYTES);
    size_t size = sizeof *place + place->name_bytes + place->file_bytes;
    memset((uint8_t *)out + size, 0, WORD);
    uint64_t key = 0;
    for (size_t at = WORD; at < size; at += WORD) {
        uint64_t word;
        memcpy(&word, (uint8_t *)out + at, WORD);
        key = hash_pair(key + at, word);
    }
    place->key = key | 1;
    return size;
}

static __attribute__((noinline)) uint64_t
tell_place(ObjectReader *reader, const PlaceListener *listener, uint64_t code, uint64_t offset)
{
    Description description;
    uint32_t first_line = (uint32_t)object_field(reader, code, PY_CODE_FIRST_LINE);
    ObjectText lines = object_bytes(reader, object_field(reader, code, PY_CODE_LINES));
    description.place =
        (PlaceRecord){0, first_line, python_line_at(reader, lines, first_line, offset),
                      .is_qualified = reader->interpreter->minor >= 11};
    ObjectText name = object_text(reader, object_field(reader, code, PY_CODE_NAME));
    ObjectText file = object_text(reader, object_field(reader, code, PY_CODE_FILE));
    size_t size = describe(reader, name, file, &description);
    return !reader->has_failed && listener->tell_place(listener->context, &description.place, size)
               ? description.place.key
               : 0;
}

uint64_t python_place_key(ObjectReader *reader, const PlaceListener *listener, uint64_t code,
                          uint64_t offset)
{
    if (!is_code(reader, code))
        return 0;
    uint64_t instruction =
        hash_pair(hash_pair(code, offset), python_code_stamp(reader, code) + listener->salt);
    __auto_type entry = &listener->known->entries[instruction % KNOWN_PLACES];
    uint64_t key = __atomic_load_n(&entry->key, __ATOMIC_ACQUIRE);
    if (reader->has_failed)
        return 0;
    if ((key ^ __atomic_load_n(&entry->check, __ATOMIC_RELAXED)) == instruction)
        return key;
    key = tell_place(reader, listener, code, offset);
    if (key) {
        __atomic_store_n(&entry->check, key ^ instruction, __ATOMIC_RELAXED);
        __atomic_store_n(&entry->key, key, __ATOMIC_RELEASE);
    }
    return key;
}

void python_tell_thread_name(ObjectReader *reader, const PlaceListener *listener, uint64_t frame)
{
    uint64_t code = object_untagged(object_field(reader, frame, PY_FRAME_CODE));
    if (!object_text_equals(reader, object_field(reader, code, PY_CODE_NAME),
                            reader->interpreter->minor >= 11 ? "Thread._bootstrap" : "_bootstrap"))
        return;
    uint64_t thread = object_untagged(object_field(reader, frame, PY_FRAME_LOCALS));
    ObjectText name = object_text(reader, object_attribute(reader, thread, "_name"));
    Description description;
    description.place = (PlaceRecord){0};
    size_t size = describe(reader, name, (ObjectText){.width = 1}, &description);
    if (!reader->has_failed)
        listener->tell_thread_name(listener->context, &description.place, size);
}
