/* The views of waiting. */
#pragma once

#include "views/core/view.h"

Result *build_states_view(const ViewRequest *request, GError **error);
Result *build_waits_view(const ViewRequest *request, GError **error);
