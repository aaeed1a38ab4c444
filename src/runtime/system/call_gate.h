/* The system calls that the runtime may not make, because the program's seccomp filter would punish
 * them. system_call gives -EPERM for those. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_SYSTEM_CALLS = 512 };

typedef struct CallSet {
    uint64_t bits[MAX_SYSTEM_CALLS / 64];
} CallSet;

bool call_set_has(const CallSet *set, long number);
bool call_set_is_empty(const CallSet *set);

bool gate_forbids(long number);

/* A new program would inherit the filter, and its runtime would not know it. */
bool gate_forbids_any(void);

/* Returns once no other thread is in a call that it began before. */
void gate_forbid(const CallSet *calls);
void gate_allow(const CallSet *calls);
