/* A name to look for, or a regular expression. */
#pragma once

#include "format/recording.h"
#include "util/id_map.h"

typedef struct Pattern {
    const char *text;
    GRegex *regex; /* or NULL */
    IdMap answers; /* by the address of the subject */
} Pattern;

/* Whether the pattern's regular expression is found in `subject`, which may be any bytes but must
 * stay as it is while the pattern lives. A search that is given up warns, and counts as no. */
bool pattern_finds(Pattern *pattern, Recording *recording, const char *subject);

void pattern_clear(Pattern *pattern);
