/* Reads each seccomp filter before it takes effect, and from then on holds back the runtime's calls
 * that it would punish. Each of those may fail for other reasons too, so its caller copes. */
#include "runtime/confinement/confinement.h"

#include "base/system_call.h"
#include "runtime/confinement/seccomp_filter.h"
#include "runtime/process.h"
#include "runtime/timer/timer.h"

#include <linux/seccomp.h>

extern RUNTIME_HIDDEN const short __start_kymo_calls[];
extern RUNTIME_HIDDEN const short __stop_kymo_calls[];

/* The kernel rejects one that it cannot read, which is how libraries ask if it has seccomp. */
static bool can_read(const struct sock_fprog *filter)
{
    if (gate_forbids(SYS_rt_sigprocmask))
        return filter && filter->filter;
    return memory_is_readable(filter) && filter->len && memory_is_readable(filter->filter) &&
           memory_is_readable(filter->filter + filter->len - 1);
}

static void add_if_punished(CallSet *set, const struct sock_fprog *filter, long number)
{
    if (!gate_forbids(number) && !call_set_has(set, number) &&
        (!filter || seccomp_may_punish(filter, number)))
        set->bits[number / 64] |= 1ULL << number % 64;
}

/* A filter of NULL punishes every call. */
static CallSet newly_punished(const struct sock_fprog *filter)
{
    CallSet set = {0};
    for (const short *number = __start_kymo_calls; number < __stop_kymo_calls; number++)
        add_if_punished(&set, filter, *number);
    /* The runtime makes these two through the C library and the kernel. */
    add_if_punished(&set, filter, SYS_getcpu);
    add_if_punished(&set, filter, SYS_rt_sigreturn);
    return set;
}

CallSet confinement_expect(long mode, const struct sock_fprog *filter)
{
    bool is_strict = mode == SECCOMP_MODE_STRICT;
    if (!is_strict && (mode != SECCOMP_MODE_FILTER || !can_read(filter)))
        return (CallSet){0};
    CallSet added = newly_punished(is_strict ? NULL : filter);
    if (call_set_is_empty(&added))
        return added;
    process_report(SKIP_OWN_FILTER, "");
    /* Strict mode turns the cycle counter off too. */
    if (is_strict || (call_set_has(&added, SYS_clock_gettime) && !runtime.ticks.counts_cycles))
        runtime_stand_aside();
    if (call_set_has(&added, SYS_rt_sigreturn))
        timers_stop_for_good();
    /* The filter may be for every thread. */
    gate_forbid(&added);
    return added;
}

void confinement_settle(const CallSet *added, bool is_installed)
{
    if (!is_installed)
        gate_allow(added);
}
