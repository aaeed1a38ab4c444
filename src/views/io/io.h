/* The io view: bytes, calls and time by file, and in other groupings. */
#pragma once

#include "views/core/view.h"

/* The words for --by. It ends with NULL. */
extern const char *const io_groupings[];

Result *build_io_view(const ViewRequest *request, GError **error);
