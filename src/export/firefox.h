/* What the two files of the Firefox Profiler's format share. */
#pragma once

#include "export/core/columns.h"
#include "export/core/sorted_timeline.h"

/* The profiler gives its own meaning to some keys of a marker, such as "type". */
#define FIELD_PREFIX "f_"

typedef enum FirefoxCategory {
    CATEGORY_OTHER,
    CATEGORY_NATIVE,
    CATEGORY_GENERATED,
    CATEGORY_KERNEL,
    CATEGORY_EVENTS,
} FirefoxCategory;

typedef struct Firefox {
    FILE *out;
    SortedTimeline *timeline;
    JsonColumns columns;
    GString *text;
    GPtrArray *strings;
    GHashTable *string_ids; /* each is 1 too high */
    uint64_t end_time;      /* of the last sample or marker */
} Firefox;

/* Returns the index in the table of strings of text that outlives the export. */
uint32_t firefox_string(Firefox *firefox, const char *text);

/* Writes the columns as "NAME":{...}, with their length, and empties them. */
void firefox_put_table(Firefox *firefox, const char *name, const char *columns);

/* Appends the name of the schema of a track's markers. */
void firefox_append_marker_type(GString *out, const Track *track);

/* Each writes members of the profile: "meta"; and "libs" and "shared", which come last. */
void firefox_put_meta(Firefox *firefox);
void firefox_put_shared(Firefox *firefox);
