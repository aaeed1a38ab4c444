/* Opens the recordings that a command line names. */
#pragma once

#include "cli/options.h"
#include "format/recording.h"

/* Returns an array of Recording: the default one if there are no operands. A recording that is
 * named twice is there once. */
GPtrArray *open_inputs(const Arguments *arguments, Progress *progress, GError **error);

void print_metric_list(FILE *out);
