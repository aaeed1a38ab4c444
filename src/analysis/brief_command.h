/* Says in a few words what a process was for. */
#pragma once

#include "query/scan/owners.h"

/* Gives a compiler or a linker with its source file or its product, as in "cc1 parser.c", and any other with the start
 * of its arguments. Free it with g_free. */
char *brief_command(const Owner *process);
