/* The source of exact counts, from programs that `kymo cc --count` built. */
#pragma once

#include "record/session/session.h"

extern const Source count_source;
