/* The options of `kymo record` that give a run several files, or tell runs apart. */
#pragma once

#include "cli/core/options.h"
#include "record/session/options.h"

/* GPtrArray *, of "KEY=VALUE". */
OptionParser parse_tag;

/* Refuses options that contradict each other, and fills in what follows from them. */
bool record_series_check(RecordOptions *options, GError **error);

/* Prints a line for a file that is one of several, and after the last, how to read them all. */
void print_file_news(const RecordOptions *options, const FileNews *news);

/* Even under --quiet, since the recording is not where the user will look for it. */
void print_diversion(const char *line);
