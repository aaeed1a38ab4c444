/* Which zones a name stands for. */
#pragma once

#include "format/recording.h"
#include "util/id_map.h"

/* `wanted` is a name, perhaps without its parameters, or a glob. */
typedef struct ZoneChoice {
    Recording *recording;
    const char *wanted;
    IdMap answers;
} ZoneChoice;

/* `name` is the id of a string. */
bool zone_is_chosen(ZoneChoice *choice, uint64_t name);
