/* Converts text and result rows to JSON values. Each returns a new reference. */
#pragma once

#include "views/core/result.h"

#include <jansson.h>

/* Takes any bytes. NULL gives null. */
json_t *json_of_text(const char *text);

json_t *json_of_texts(const GPtrArray *texts);
json_t *json_of_cell(const Result *result, size_t row, size_t column);
json_t *json_of_row(const Result *result, size_t row);
json_t *json_of_rows(const Result *result);
