/* Checks each of the runtime's system calls before it is made. */
#include "runtime/system/call_gate.h"

#include "base/system_call.h"

#include <errno.h>
#include <stddef.h>

/* About a tenth of a second. A call that was left by fork or longjmp never ends. */
enum { MOST_SPINS = 1 << 27 };

static CallSet forbidden;
static int calls_in_progress;

bool call_set_has(const CallSet *set, long number)
{
    return __atomic_load_n(&set->bits[number / 64], __ATOMIC_SEQ_CST) >> number % 64 & 1;
}

bool call_set_is_empty(const CallSet *set)
{
    for (size_t i = 0; i < MAX_SYSTEM_CALLS / 64; i++)
        if (__atomic_load_n(&set->bits[i], __ATOMIC_RELAXED))
            return false;
    return true;
}

bool gate_forbids(long number)
{
    return call_set_has(&forbidden, number);
}

bool gate_forbids_any(void)
{
    return !call_set_is_empty(&forbidden);
}

void gate_forbid(const CallSet *calls)
{
    for (size_t i = 0; i < MAX_SYSTEM_CALLS / 64; i++)
        __atomic_fetch_or(&forbidden.bits[i], calls->bits[i], __ATOMIC_SEQ_CST);
    for (int i = 0; i < MOST_SPINS && __atomic_load_n(&calls_in_progress, __ATOMIC_SEQ_CST); i++)
        continue;
}

void gate_allow(const CallSet *calls)
{
    for (size_t i = 0; i < MAX_SYSTEM_CALLS / 64; i++)
        __atomic_fetch_and(&forbidden.bits[i], ~calls->bits[i], __ATOMIC_RELAXED);
}

long permitted_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    __atomic_fetch_add(&calls_in_progress, 1, __ATOMIC_SEQ_CST);
    long result = gate_forbids(number) ? -EPERM : system_call_6(number, a, b, c, d, e, f);
    __atomic_fetch_sub(&calls_in_progress, 1, __ATOMIC_RELEASE);
    return result;
}
