/* What a recording says of itself. Text lives as long as the recording. */
#pragma once

#include "query/scan/extent.h"

typedef struct Outcome {
    bool is_known; /* if not, `wall_ns` is how much the recording covers, and the rest is 0 */
    int exit_status;
    int signal;
    uint64_t wall_ns;
    uint64_t user_ns;
    uint64_t system_ns;
} Outcome;

typedef struct Setting {
    const char *name;
    const char *value;
} Setting;

typedef struct Loss {
    const char *source;
    uint64_t count;
} Loss;

Outcome recording_outcome(Recording *recording);

/* For how long recording was on. */
uint64_t recording_recorded_ns(Recording *recording);

/* Returns the part of its run that the recording covers. */
Extent recording_extent(Recording *recording);

/* Returns an array of Extent, in order: the parts of that in which recording was on, or else paused. */
GArray *recording_stretches(Recording *recording, bool are_paused);

/* Returns an array of Setting, with one entry for each name. */
GArray *recording_settings(Recording *recording);

/* Returns NULL if there is no such setting. */
const char *recording_setting(Recording *recording, const char *name);

/* Returns an array of Loss, with one entry for each source. */
GArray *recording_losses(Recording *recording);

/* Returns the recorder's warnings, and those that reading has raised so far, as strings. */
GPtrArray *recording_all_warnings(Recording *recording);

/* Whether a counted program wrote it, with no recorder. */
bool recording_has_only_counts(const Recording *recording);
