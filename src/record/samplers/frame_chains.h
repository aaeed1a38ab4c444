/* Decides whether perf's samples carry the program's chain of frame pointers.
 *
 * Only a language that switches stacks needs it. It costs a microsecond a sample, and 18 where the
 * register points to a word that points to itself. It cannot be turned on during a run. */
#pragma once

#include "record/session/target.h"

/* False only if the command has no such code, and has no means to load or start any. */
bool frame_chains_may_be_needed(const Target *target);
