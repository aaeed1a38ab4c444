/* Writes a whole result, with its warnings, in one of the output formats. */
#pragma once

#include "views/core/result.h"
#include "views/runs/info.h"

#include <stdio.h>

typedef enum OutputFormat { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON } OutputFormat;

/* By OutputFormat. It ends with NULL. */
extern const char *const output_format_names[];

/* CSV has no place for warnings, so they go to standard error. */
void render_result(FILE *out, OutputFormat format, const Result *result);

/* Writes a result that comes in parts with the same columns, so that it is never held whole.
 * Only the last part has warnings. */
void render_result_part(FILE *out, OutputFormat format, const Result *part, bool is_first,
                        bool is_last);

/* A table of the columns that text shows, in GitHub's Markdown. */
void render_markdown(FILE *out, const Result *result);

/* The findings view, with all that each says. */
void render_findings(FILE *out, const Result *result);

void render_info_text(FILE *out, const Info *info);
void render_info_json(FILE *out, const Info *info);

/* Gives "exited with status 1" or "was killed by SIGKILL". Free it with g_free. */
char *describe_outcome(const Outcome *outcome);
