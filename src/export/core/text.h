/* Appends text and numbers for the JSON formats, which are too large to build as values first. */
#pragma once

#include "format/recording.h"

#include <stdio.h>

/* Takes any bytes, and puts quotes around them. */
void append_json_text(GString *out, const char *text);

void append_unsigned(GString *out, uint64_t value);

/* Appends value / 10^decimals, exactly. */
void append_decimal(GString *out, uint64_t value, int decimals);

/* Appends a number, or a bool, of a column; a time counts from the start of the recording. */
void append_number(GString *out, const Recording *recording, const Column *column, uint64_t value);

/* Writes the text, and empties it. */
void write_out_text(GString *text, FILE *out);
