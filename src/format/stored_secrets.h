/* Recordings from kymo 0.1.0, or from another writer, may hold secrets in their command lines. */
#pragma once

#include "format/recording.h"

/* Masks them in the strings that were loaded, so that no view, page or export can pass them on. */
void recording_mask_secrets(Recording *recording);
