/* A cell as people read it. */
#pragma once

#include "views/core/result.h"

/* Returns printable text. Free it with g_free. */
char *cell_to_text(const Result *result, size_t row, size_t index);
