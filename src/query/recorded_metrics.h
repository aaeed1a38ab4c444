/* The metrics that a recording has: the built-in ones, and those that its own tables give. */
#pragma once

#include "format/recording.h"
#include "tables/built_in.h"

bool recording_has_metric(const Recording *recording, const Metric *metric);

/* Returns the built-in metrics that the recording has, then its counters, then a count of each of
 * the program's own events. The recording owns the array. */
const GPtrArray *recording_metrics(Recording *recording);

/* Returns "cpu", unless the first recording was imported from a profile of something else. */
const char *default_metric_name(const GPtrArray *recordings);

/* Finds a built-in metric, or one of any of the recordings. Besides those that are listed, TABLE
 * counts the rows of any table, and TABLE.COLUMN adds up a column of whole numbers.
 * The metric lives as long as the recordings. */
const Metric *metric_find_in(const GPtrArray *recordings, const char *name, GError **error);
