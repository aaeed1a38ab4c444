/* The view that compares the ranks of an MPI job. */
#pragma once

#include "views/core/view.h"

Result *build_ranks_view(const ViewRequest *request, GError **error);
