/* What ties recordings together: the files of one run, the ranks of one job, and tags. */
#pragma once

#include "format/recording.h"

/* Has the files of each run count their time from the start of the earliest, and warns of any two
 * that cover the same time. */
void runs_join(const GPtrArray *recordings);

/* Whether both are files of one run, made with --rotate or --last. */
bool recordings_share_run(Recording *left, Recording *right);

/* Returns the position of the first of the recordings that is of the same run as the one at
 * `position`. In one run, ids of processes and threads mean the same. */
guint runs_first_position(const GPtrArray *recordings, guint position);

/* Whether no other of the recordings that is of its run has a larger heap. */
bool runs_has_peak(const GPtrArray *recordings, Recording *recording);

/* Returns -1 for a recording that was not made under MPI. */
int recording_rank(Recording *recording);

/* Whether each has a rank, and not all the same. */
bool recordings_are_ranks(const GPtrArray *recordings);

/* Returns NULL if it has no such tag. */
const char *recording_tag(Recording *recording, const char *key);

/* Returns the key if a setting is a tag, or else NULL. */
const char *tag_of_setting(const char *name);
