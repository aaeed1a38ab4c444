/* Writes untrusted text as a field of CSV, which no spreadsheet takes for a formula. */
#pragma once

#include <stdio.h>

void put_csv_text(FILE *out, const char *text);
