/* The views of resource use and counters. */
#pragma once

#include "views/core/view.h"

Result *build_resources_view(const ViewRequest *request, GError **error);
Result *build_counters_view(const ViewRequest *request, GError **error);

extern const char *const resource_groupings[];
