/* The options of `kymo record` that say what is recorded, and when. */
#pragma once

#include "cli/core/options.h"
#include "record/session/options.h"

/* int, from "USR2", "SIGUSR2", "RTMIN+1" or a number. */
OptionParser parse_toggle_signal;

/* Refuses options that contradict each other, and fills in what follows from them. */
bool record_options_check(RecordOptions *options, GError **error);

OptionParser parse_pids; /* GArray * of pid_t, made at the first of any number of uses */
