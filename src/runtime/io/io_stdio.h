/* What the hooks on stdio's streams let other hooks know. */
#pragma once

#include "runtime/runtime.h"

/* How many writes and seeks of streams this thread has recorded. */
extern RUNTIME_HIDDEN __thread unsigned io_stream_calls;
