/* What a signal handler needs that depends on the architecture. Async-signal-safe. */
#pragma once

#include "unwind/registers.h"

#include <signal.h>
#include <ucontext.h>

typedef void SignalHandler(int number, siginfo_t *info, void *context);

void interruption_registers(const ucontext_t *context, Registers *registers);

/* Calls a function on the stack whose top is given. */
void call_on_stack(void *first, void *second, void (*function)(void *, void *), void *top);

/* Where a handler returns to, or NULL if the kernel sees to that. */
extern void (*const signal_restorer)(void);

/* These two go past the C library, which refuses the signals that it keeps for itself. */

/* Installs a handler with SA_ONSTACK and SA_RESTART, during which every signal is blocked. */
void install_raw_handler(int number, SignalHandler *handler);

/* Returns the handler that is installed, or NULL if there is none. */
SignalHandler *current_raw_handler(int number);
