/* Writes what each process has used, at every interval and at its end. */
#pragma once

#include "record/session/session.h"

extern const Source resources_source;
