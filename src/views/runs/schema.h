/* What can be asked of some recordings. */
#pragma once

#include "views/core/result.h"

/* A row for each table, column, enum state and metric, with its documentation. */
Result *schema_list(const GPtrArray *recordings);
