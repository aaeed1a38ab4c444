/* Finds the distribution's package that a file comes from. */
#pragma once

#include "symbols/files/binary.h"

/* Returns the name of the package that would have the binary's debug file, as words for a warning; or
 * NULL if the binary is from no package. It may read the lists of all packages. Free it with g_free. */
char *debug_package_of(const Binary *binary);
