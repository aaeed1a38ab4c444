/* Whether the recordings that --use was given fit what is being built. */
#pragma once

#include "pgo/driver/build.h"

/* Loads the profile. Fails if there is none, unless `takes_samples` and there are samples. */
bool build_load_profile(Build *build, CountPhase phase, bool takes_samples, GError **error);

/* Warns of changed functions, and of a unit that the recordings do not know. */
void build_report(const Build *build, const Matching *matching);

/* Call it before linking. Fails if all of a program was compiled here, and none of it is known. */
bool build_check_program(const Build *build, GError **error);

/* Marks the build as one whose sources are a whole program. */
void build_note_whole_program(const Build *build);
