/* Whether a run mostly computed or mostly waited. */
#pragma once

#include "format/recording.h"

typedef struct RunLoad {
    bool mostly_waited; /* it used a processor for under half of the time, and has waits to show */
    bool hardly_ran;    /* likewise, but for under a twentieth */
} RunLoad;

RunLoad run_load_of(Recording *recording);
