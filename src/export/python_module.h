/* Writes a Python module that reads recordings by itself. */
#pragma once

#include "format/recording.h"

#include <stdio.h>

/* It has a class for each stored table of the recordings. Of two tables that share a name, the
 * first is described. */
void python_module_print(FILE *out, const GPtrArray *recordings);
