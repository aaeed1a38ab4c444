/* What the views of a program's own events share. */
#pragma once

#include "views/core/view.h"

#define EVENTS_REMEDY "use kymo.h in the program, and link it with libkymo"
