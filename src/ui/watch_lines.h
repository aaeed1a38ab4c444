/* A window of `watch` as one line, of text or of JSON. */
#pragma once

#include "views/pipeline/watch.h"

#include <stdio.h>

void watch_print_line(FILE *out, const WatchWindow *window);

/* The lines of a run, with their ending, are one JSON document. */
void watch_print_json(FILE *out, const WatchWindow *window, bool is_first);
void watch_end_json(FILE *out, const GPtrArray *warnings, bool is_first);

/* These give "2.000 s  CPU 98.2%  memory 12.0 MiB", and "40.2/s". Free them with g_free. */
char *watch_headline(const WatchWindow *window);
char *watch_value_text(const WatchedValue *value);
