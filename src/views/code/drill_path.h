/* The levels of the drill-down, and the paths that name a part of it. */
#pragma once

#include "query/places.h"

typedef enum DrillLevel {
    LEVEL_IMAGE,
    LEVEL_UNIT,
    LEVEL_FILE,
    LEVEL_FUNCTION,
    LEVEL_LINE,
    LEVEL_INSTRUCTION,
} DrillLevel;

extern const char *const level_names[];

/* A place, with its full name at each level above that of instructions. */
typedef struct DrillEntry {
    const Place *place;
    const char *names[LEVEL_INSTRUCTION];
} DrillEntry;

/* Returns an array of DrillEntry in the order of their names. `text` holds what has to be made. */
GArray *drill_entries(const GArray *places, GStringChunk *text);

/* Returns a name without its folder, at the levels where it is a path. */
const char *drill_short_name(DrillLevel level, const char *name);

/* Keeps the entries under `path`, and gives the level below its end. The path may leave levels out.
 * It adds the names that it matched to `trail`. */
bool drill_follow(GArray *entries, const char *path, DrillLevel *level, GString *trail,
                  GError **error);

/* Returns how many entries from the first have its name at a level. */
size_t drill_run_length(const DrillEntry *entries, size_t count, DrillLevel level);
