/* Reads the wire format of protocol buffers. */
#include "import/pprof_profile.h"

#include "format/layout.h"
#include "stacks/resolver.h"

#define MALFORMED "is cut short or malformed"

static const unsigned indexed_fields[] = {PPROF_SAMPLE_TYPE, PPROF_MAPPING, PPROF_LOCATION,
                                          PPROF_FUNCTION, PPROF_STRING};

void profile_fail(Profile *profile, const char *problem)
{
    profile->problem = profile->problem ? profile->problem : problem;
}

bool profile_next_field(Profile *profile, Cursor *message, Field *field)
{
    if (!cursor_left(message) || profile->problem)
        return false;
    uint64_t key = cursor_varint(message);
    *field = (Field){key >> 3, key % 8 == WIRE_BYTES};
    if (key % 8 == WIRE_VARINT)
        field->value = cursor_varint(message);
    else if (key % 8 == WIRE_BYTES)
        field->bytes = cursor_slice(message, cursor_varint(message));
    else if (key % 8 == WIRE_FIXED_64 || key % 8 == WIRE_FIXED_32)
        field->value = cursor_uint(message, key % 8 == WIRE_FIXED_64 ? 8 : 4);
    else
        cursor_fail(message);
    if (message->failed || !field->number)
        profile_fail(profile, MALFORMED);
    return !profile->problem;
}

Numbers profile_numbers(Profile *profile, Cursor message)
{
    Numbers numbers = {0};
    for (Field field; profile_next_field(profile, &message, &field);)
        if (field.number <= MAX_PPROF_FIELD)
            numbers.of[field.number] = field.value;
    return numbers;
}

void profile_append_numbers(Profile *profile, const Field *field, GArray *numbers)
{
    Cursor packed = field->bytes;
    if (!field->has_bytes)
        g_array_append_val(numbers, field->value);
    while (cursor_left(&packed) && numbers->len <= MAX_STACK_DEPTH + 1)
        g_array_append_vals(numbers, &(uint64_t){cursor_varint(&packed)}, 1);
    if (packed.failed)
        profile_fail(profile, MALFORMED);
    if (numbers->len > MAX_STACK_DEPTH + 1)
        profile_fail(profile, "has a sample with more than 65536 frames or values");
}

static void add_entry(Profile *profile, const Field *field)
{
    GArray *entries = profile->entries[field->number];
    if (!field->has_bytes)
        profile_fail(profile, MALFORMED);
    if (g_array_append_val(entries, field->bytes)->len > MAX_PPROF_ENTRIES)
        profile_fail(profile, "has more than 4194304 strings, functions or locations");
    if (field->number == PPROF_SAMPLE_TYPE || field->number == PPROF_STRING)
        return;
    uint64_t id = profile_numbers(profile, field->bytes).of[PPROF_ID];
    uint32_t *index = id_map_slot(&profile->indexes, id, (uint32_t)field->number);
    if (*index)
        profile_fail(profile, "uses an id twice");
    *index = entries->len;
}

void profile_init(Profile *profile, Cursor bytes)
{
    *profile = (Profile){bytes, .text = g_string_chunk_new(1 << 16)};
    for (size_t i = 0; i < G_N_ELEMENTS(indexed_fields); i++)
        profile->entries[indexed_fields[i]] = g_array_new(false, false, sizeof(Cursor));
    for (Field field; profile_next_field(profile, &bytes, &field);) {
        if (field.number <= MAX_PPROF_FIELD && profile->entries[field.number])
            add_entry(profile, &field);
        else if (field.number <= MAX_PPROF_FIELD)
            profile->numbers.of[field.number] = field.value;
    }
    profile->texts = g_new0(const char *, profile->entries[PPROF_STRING]->len);
    if (!profile->entries[PPROF_SAMPLE_TYPE]->len)
        profile_fail(profile, "has no types of sample");
}

void profile_clear(Profile *profile)
{
    for (size_t i = 0; i < G_N_ELEMENTS(indexed_fields); i++)
        g_array_unref(profile->entries[indexed_fields[i]]);
    id_map_clear(&profile->indexes);
    g_free(profile->texts);
    g_string_chunk_free(profile->text);
}

const char *profile_text(Profile *profile, uint64_t index)
{
    if (index >= profile->entries[PPROF_STRING]->len) {
        profile_fail(profile, "is cut short, or refers to a string that it lacks");
        return "";
    }
    Cursor bytes = profile_entry(profile, PPROF_STRING, index);
    if (!profile->texts[index] && cursor_left(&bytes))
        profile->texts[index] =
            g_string_chunk_insert_len(profile->text, (const char *)bytes.at,
                                      (gssize)MIN(cursor_left(&bytes), MAX_STRING_BYTES + 1));
    return profile->texts[index] ? profile->texts[index] : "";
}

uint32_t profile_find(Profile *profile, unsigned field, uint64_t id)
{
    return id_map_find(&profile->indexes, id, field);
}
