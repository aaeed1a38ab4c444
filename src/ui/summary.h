/* The few lines with which `kymo record` ends. */
#pragma once

#include "format/recording.h"

#include <stdio.h>

/* `file_argument` is how to name the recording in a next command: "" for the default file. */
void summary_print(FILE *out, Recording *recording, const char *file_argument);
