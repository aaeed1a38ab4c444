/* Turns a profile's locations into frames. */
#pragma once

#include "import/import.h"
#include "import/pprof_profile.h"

typedef struct Places Places;

Places *places_new(Import *import, Profile *profile);
void places_free(Places *places);

/* `locations` has their ids, the leaf first. */
uint32_t places_stack(Places *places, const GArray *locations);
