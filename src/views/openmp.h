/* The view of OpenMP's regions and tasks, and of the time outside them. */
#pragma once

#include "views/view.h"

Result *build_openmp_view(const ViewRequest *request, GError **error);
