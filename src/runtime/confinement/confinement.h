/* Keeps the runtime within what a program allows itself. Async-signal-safe.
 *
 * A filter of one thread is taken to hold for the whole process. */
#pragma once

#include "runtime/system/call_gate.h"

#include <linux/filter.h>

/* Call before the program asks the kernel for a filter; `mode` is a SECCOMP_MODE_. Give the result
 * to confinement_settle, with the kernel's answer. */
CallSet confinement_expect(long mode, const struct sock_fprog *filter);
void confinement_settle(const CallSet *added, bool is_installed);
