/* The tables kymo_critical_steps and kymo_critical_path. See docs/critical-path.md. */
#pragma once

#include "query/path/wake_graph.h"
#include "util/sorter.h"

/* From now on they are of the paths through the spans of this zone, and not of the one through the run. */
void critical_path_choose_zone(Recording *recording, const char *zone);

/* Whether it has edges between threads. */
bool critical_path_may_branch(const Recording *recording);

/* Adds what the recording lacks for the path, as strings to be freed. */
void critical_path_add_caveats(Recording *recording, GPtrArray *caveats);

/* For the files of this folder and their kin: warns if the sorter's file has failed, and frees it. */
void path_sorter_close(Sorter *sorter, Recording *recording);
