/* Coverage by function, line and branch, as the tracefile that lcov and genhtml read. */
#pragma once

#include "export/core/exporter.h"

bool export_lcov(const Query *query, FILE *out, GError **error);
