/* A profile.proto message, indexed where it lies. */
#pragma once

#include "base/cursor.h"
#include "pprof/fields.h"
#include "util/id_map.h"

#include <glib.h>

enum { MAX_PPROF_FIELD = 15, MAX_PPROF_ENTRIES = 1 << 22 };

typedef struct Field {
    uint64_t number;
    bool has_bytes;
    uint64_t value;
    Cursor bytes;
} Field;

/* The fields of a message that are numbers, by their own numbers; 0 if absent. */
typedef struct Numbers {
    uint64_t of[MAX_PPROF_FIELD + 1];
} Numbers;

typedef struct Profile {
    Cursor bytes;
    Numbers numbers;
    GArray *entries[MAX_PPROF_FIELD + 1]; /* of Cursor, for each repeated field but the samples */
    IdMap indexes;                        /* by id and field; each is 1 too high */
    const char **texts;
    GStringChunk *text;
    const char *problem; /* the first that was found; from then on, lookups give what is harmless */
} Profile;

/* Sets `problem` if the bytes are no profile. Clear it either way. */
void profile_init(Profile *profile, Cursor bytes);
void profile_clear(Profile *profile);

void profile_fail(Profile *profile, const char *problem);

/* Returns false at the end of the message, or if that is malformed. */
bool profile_next_field(Profile *profile, Cursor *message, Field *field);
Numbers profile_numbers(Profile *profile, Cursor message);

/* Appends a repeated number, packed or not, to an array of uint64_t. */
void profile_append_numbers(Profile *profile, const Field *field, GArray *numbers);

/* The text lives as long as the profile. */
const char *profile_text(Profile *profile, uint64_t index);

/* Finds a mapping, location or function by its id. Returns its index, plus 1; or else 0. */
uint32_t profile_find(Profile *profile, unsigned field, uint64_t id);

static inline Cursor profile_entry(const Profile *profile, unsigned field, size_t index)
{
    return g_array_index(profile->entries[field], Cursor, index);
}
