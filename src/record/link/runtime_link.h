/* The source that preloads the runtime, and passes its records to their handlers. */
#pragma once

#include "record/session/session.h"

extern const Source runtime_link_source;
