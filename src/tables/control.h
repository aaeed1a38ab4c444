/* The table that says when recording was paused. */
#pragma once

#include "tables/schema.h"

enum { PAUSE_TIME, PAUSE_PAUSED };
extern const Table pauses_table;
