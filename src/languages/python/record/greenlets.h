/* A greenlet's stack begins in the code that has switched to it. What lies beyond is another's. */
#pragma once

#include "stacks/frame_provider.h"

extern const FrameProvider greenlet_provider;
