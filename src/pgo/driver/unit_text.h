/* Spells a unit's CountedUnit and plan for a compiler. Free the results with g_free. */
#pragma once

#include "pgo/plan/count_plan.h"

/* A module of IR, which also defines the function that gives a thread its cells. */
char *unit_text_for_llvm(CountPlan *plan, const char *writer_path, const char *alias_root);

/* Assembly to follow gcc's own. `functions` is an array of GcovFunction. */
char *unit_text_for_gcc(CountPlan *plan, const char *writer_path, const GArray *functions);
