/* Warns of programs and libraries that have a language's runtime linked into them, where no hook
 * can stand in front of it. */
#pragma once

#include "record/session/session.h"

typedef enum BuiltInRuntime { BUILT_IN_LIBGOMP, BUILT_IN_LIBGC } BuiltInRuntime;

typedef struct BuiltInRuntimes BuiltInRuntimes;

/* Looks at each process's files as it ends, until it is freed. */
BuiltInRuntimes *built_in_runtimes_watch(Session *session, BuiltInRuntime runtime);
void built_in_runtimes_free(BuiltInRuntimes *watch);
