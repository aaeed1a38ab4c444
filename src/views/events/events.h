/* The views of what a program says through kymo.h. */
#pragma once

#include "views/core/view.h"

#define EVENTS_REMEDY "use kymo.h in the program, and link it with libkymo"

Result *build_events_view(const ViewRequest *request, GError **error);
Result *build_zones_view(const ViewRequest *request, GError **error);
Result *build_marks_view(const ViewRequest *request, GError **error);
