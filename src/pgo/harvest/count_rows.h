/* The counts of one unit: added up block by block, and then written as its plan says. */
#pragma once

#include "pgo/harvest/count_targets.h"
#include "pgo/plan/count_plan.h"

typedef struct UnitTally UnitTally;

/* It takes the plan over. */
UnitTally *unit_tally_new(CountPlan *plan);
void unit_tally_free(UnitTally *tally);

/* `cells` are as many as the plan has. */
void unit_tally_add(UnitTally *tally, const uint64_t *cells);

void unit_tally_write(UnitTally *tally, Writer *writer, TargetNamer *namer);
