/* Puts a thread's Python frames in order among its native ones. Async-signal-safe. */
#pragma once

#include "languages/python/frame_chain.h"

/* Whether any native frame is in the range. */
bool stack_passes_through(const RawStack *stack, PythonRange range);

/* Returns an empty chain that uses the far end of the stack's own room. It cuts a stack that leaves too little. */
PythonChain python_chain_in(RawStack *stack);

/* The native frames must have their depths. Unless `is_certain`, the chain may be another thread's.
 * Returns false, and leaves the stack alone, if the chain does not belong to it. */
bool python_merge(const Interpreter *interpreter, PythonChain *chain, bool is_certain,
                  RawStack *stack);
