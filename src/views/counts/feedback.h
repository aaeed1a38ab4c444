/* The views of exact counts. */
#pragma once

#include "query/site_counts.h"
#include "views/core/view.h"

Result *build_feedback_view(const ViewRequest *request, GError **error);
Result *build_advice_view(const ViewRequest *request, GError **error);

/* Loads the sites that the filter and --function select. Returns NULL on failure. */
SiteCounts *load_wanted_sites(const ViewRequest *request, GError **error);
