/* Fetches debug files from the debuginfod servers in DEBUGINFOD_URLS, if that is set.
 * All downloads of a process share a few seconds, and after one failure there are no more.
 * Any thread may call these. Free the paths with g_free. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the path of a file that was fetched earlier, by any program; or NULL. It never waits. */
char *debug_server_cached(const char *build_id);

/* Whether debug_server_fetch would ask a server. */
bool debug_server_is_usable(void);

/* Returns the path of the file, or NULL. It gives up once `*cancelled` is set. */
char *debug_server_fetch(const char *build_id, const gint *cancelled);

/* Once the servers are given up on, returns a warning with the cause and remedy; until then NULL. */
const char *debug_server_problem(void);
