/* The memory of each thread. Private to the runtime's core and the timer. */
#pragma once

#include "runtime/runtime.h"

#include <signal.h>

/* Call once, on the main thread. Returns false if the ends of threads cannot be seen. */
bool threads_prepare(void);

/* Opens one of the calling thread's lanes. */
bool thread_open_lane(Lane *lane, bool waits);

/* Memory for a thread's alternate signal stack, which a fork keeps. */
stack_t thread_signal_stack(RuntimeThread *thread);

/* The top of a small stack for walks, which a fork keeps. Use it with signals blocked. */
void *thread_work_stack(RuntimeThread *thread);
