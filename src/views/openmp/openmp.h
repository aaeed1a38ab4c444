/* The view of OpenMP's regions and tasks, and of the time outside them. */
#pragma once

#include "views/core/view.h"

Result *build_openmp_view(const ViewRequest *request, GError **error);

/* Names a region or task by its block, or by where it was opened. Free it with g_free. */
char *openmp_site_name(Recording *recording, uint64_t stack);
