/* What the views of exact counts share. */
#pragma once

#include "query/site_counts.h"
#include "views/core/view.h"

/* Loads the sites that the filter and --function select. Returns NULL on failure. */
SiteCounts *load_wanted_sites(const ViewRequest *request, GError **error);
