/* The view of garbage collection's pauses. */
#pragma once

#include "views/core/view.h"

Result *build_gc_view(const ViewRequest *request, GError **error);
