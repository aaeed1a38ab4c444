/* Keeps the runtime within what a program allows itself. Async-signal-safe.
 *
 * A filter of one thread is taken to hold for the whole process. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_SYSTEM_CALLS = 512 };

typedef struct CallSet {
    uint64_t bits[MAX_SYSTEM_CALLS / 64];
} CallSet;

/* Whether system_call refuses this call, because of a filter that the program has installed. */
bool confinement_forbids(long number);

/* Whether it refuses any. A new program would inherit the filter, and its runtime not know it. */
bool confinement_forbids_any(void);

/* Call before the program asks the kernel for a filter; `mode` is a SECCOMP_MODE_. Give the result
 * to confinement_settle, with the kernel's answer. */
CallSet confinement_expect(long mode, const struct sock_fprog *filter);
void confinement_settle(const CallSet *added, bool is_installed);
