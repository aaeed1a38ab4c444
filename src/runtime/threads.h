/* The start of each thread. Private to the runtime's core and the timer. */
#pragma once

#include "runtime/homes.h"

/* Call once, on the main thread. Returns false if the ends of threads cannot be seen. */
bool threads_prepare(void);

/* Opens one of the calling thread's senders. */
bool thread_open_sender(Sender *sender, bool waits);

/* Whether the calling thread has so many bytes of its own stack left. */
bool thread_has_stack(size_t bytes);
