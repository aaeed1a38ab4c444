/* The options of `kymo record` that say what is recorded, and when. */
#pragma once

#include "cli/options.h"
#include "record/options.h"

/* uint64_t, in ns, from "2", "1.5s", "300ms" or "10m". `least` is in seconds. */
OptionParser parse_duration;

/* int, from "USR2", "SIGUSR2", "RTMIN+1" or a number. */
OptionParser parse_toggle_signal;

/* Refuses options that contradict each other, and fills in what follows from them. */
bool record_options_check(RecordOptions *options, GError **error);

/* Prints the counters that can be recorded here. */
bool print_counters(GError **error);
