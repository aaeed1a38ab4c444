/* The locks view: for each lock, how long threads waited for it, where, and for whom. */
#pragma once

#include "views/core/view.h"

Result *build_locks_view(const ViewRequest *request, GError **error);
