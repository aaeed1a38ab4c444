/* Tells the user where a pattern falls short of what they may have meant. */
#pragma once

#include "record/trace/targets.h"

/* Returns "a, b and 7 more". It sorts the names. */
char *list_some_names(GPtrArray *names);

/* Returns that it has matched nothing in these ImageTargets, or matches inlined calls; or NULL. */
char *pattern_shortfall(const TracePattern *pattern, const GPtrArray *images);

/* Fails if a pattern matches nothing in the command's program and libraries, and no other code can come. */
bool patterns_check(const GPtrArray *texts, char *const *command, GError **error);
