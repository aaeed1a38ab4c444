/* The waits of io_uring and AIO, which return a count when they are cut short. Private to this folder. */
#pragma once

#include "record/stops/cut_facts.h"

/* Each readies the arguments of the rest, and returns whether there is one. */
bool cut_wait_for_ring(CutCall *cut);
bool cut_wait_for_events(CutCall *cut);
