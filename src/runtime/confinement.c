/* Reads each seccomp filter before it takes effect, and from then on holds back the runtime's calls
 * that it would punish. Each of those may fail for other reasons too, so its caller copes. */
#include "runtime/confinement.h"

#include "base/system_call.h"
#include "runtime/process.h"
#include "runtime/system/seccomp_filter.h"
#include "runtime/timer.h"

#include <errno.h>
#include <linux/seccomp.h>

/* About a tenth of a second. A call that was left by fork or longjmp never ends. */
enum { MOST_SPINS = 1 << 27 };

extern RUNTIME_HIDDEN const short __start_kymo_calls[];
extern RUNTIME_HIDDEN const short __stop_kymo_calls[];

static CallSet forbidden;
static int calls_in_progress;

static bool has(const CallSet *set, long number)
{
    return __atomic_load_n(&set->bits[number / 64], __ATOMIC_SEQ_CST) >> number % 64 & 1;
}

static bool is_empty(const CallSet *set)
{
    for (size_t i = 0; i < MAX_SYSTEM_CALLS / 64; i++)
        if (__atomic_load_n(&set->bits[i], __ATOMIC_RELAXED))
            return false;
    return true;
}

bool confinement_forbids(long number)
{
    return has(&forbidden, number);
}

bool confinement_forbids_any(void)
{
    return !is_empty(&forbidden);
}

long permitted_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    __atomic_fetch_add(&calls_in_progress, 1, __ATOMIC_SEQ_CST);
    long result = has(&forbidden, number) ? -EPERM : system_call_6(number, a, b, c, d, e, f);
    __atomic_fetch_sub(&calls_in_progress, 1, __ATOMIC_RELEASE);
    return result;
}

/* The kernel rejects one that it cannot read, which is how libraries ask if it has seccomp. */
static bool can_read(const struct sock_fprog *filter)
{
    if (confinement_forbids(SYS_rt_sigprocmask))
        return filter && filter->filter;
    return memory_is_readable(filter) && filter->len && memory_is_readable(filter->filter) &&
           memory_is_readable(filter->filter + filter->len - 1);
}

static void add_if_punished(CallSet *set, const struct sock_fprog *filter, long number)
{
    if (!has(&forbidden, number) && !has(set, number) &&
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
    if (is_empty(&added))
        return added;
    process_report(SKIP_OWN_FILTER, "");
    /* Strict mode turns the cycle counter off too. */
    if (is_strict || (has(&added, SYS_clock_gettime) && !runtime.counts_cycles))
        runtime_stand_aside();
    if (has(&added, SYS_rt_sigreturn))
        timers_stop_for_good();
    for (size_t i = 0; i < MAX_SYSTEM_CALLS / 64; i++)
        __atomic_fetch_or(&forbidden.bits[i], added.bits[i], __ATOMIC_SEQ_CST);
    /* The filter may be for every thread, and another may just have passed the check. */
    for (int i = 0; i < MOST_SPINS && __atomic_load_n(&calls_in_progress, __ATOMIC_SEQ_CST); i++)
        continue;
    return added;
}

void confinement_settle(const CallSet *added, bool is_installed)
{
    for (size_t i = 0; !is_installed && i < MAX_SYSTEM_CALLS / 64; i++)
        __atomic_fetch_and(&forbidden.bits[i], ~added->bits[i], __ATOMIC_RELAXED);
}
