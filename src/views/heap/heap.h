/* The heap view: totals, the peak, size over time, sizes of blocks, and who allocates them. */
#pragma once

#include "views/core/view.h"

Result *build_heap_view(const ViewRequest *request, GError **error);
