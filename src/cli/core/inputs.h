/* Opens the recordings that a command line names. */
#pragma once

#include "cli/core/options.h"
#include "files/output.h"
#include "query/query.h"

/* Returns an array of Recording: the default one if there are no operands. A recording that is
 * named twice is there once. */
GPtrArray *open_inputs(const Arguments *arguments, Progress *progress, GError **error);

/* The same, with a folder standing for the recordings in it. `paths` is not empty, and ends with NULL. */
GPtrArray *open_files_and_folders(char **paths, GError **error);

/* As output_open, for what is made of `recordings`. It replaces none of the binaries and source
 * files that they name. */
Output *open_product(const char *path, const GPtrArray *recordings, GError **error);

/* On standard error, for the verbs that write something else than a report. */
void print_query_warnings(const Query *query);

void print_metric_list(FILE *out);

/* A side of a comparison is a file, a folder of them, or files with commas between them. These return its
 * paths, and its recordings. */
GPtrArray *side_files(const char *operand, GError **error);
GPtrArray *open_side(const char *operand, Progress *progress, GError **error);
