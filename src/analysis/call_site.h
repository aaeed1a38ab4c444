/* Says in a few words where in the program a stack called into the C or C++ library. */
#pragma once

#include "format/recording.h"

typedef struct CallSites CallSites;

CallSites *call_sites_new(void);
void call_sites_free(CallSites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallSites, call_sites_free)

/* Returns the one copy of a text, so that equal texts have equal pointers. It lives as long as
 * `sites`. */
const char *call_sites_intern(CallSites *sites, const char *text);

/* Gives "function (file.c:12)", or the function alone, interned. */
const char *call_sites_describe(CallSites *sites, Recording *recording, uint64_t stack);
