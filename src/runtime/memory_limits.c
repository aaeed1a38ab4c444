/* Unmaps most of the channel under a low limit on address space, whenever that is set. */
#include "runtime/memory_limits.h"

#include "base/system_call.h"
#include "runtime/homes.h"
#include "runtime/process.h"

#include <sys/resource.h>
#include <sys/single_threaded.h>

DECLARE_NEXT(setrlimit);
DECLARE_NEXT(prlimit);

static void unmap_wide_pages(void)
{
    uint8_t *start = runtime.channel->pages[NARROW_PAGES];
    runtime.is_narrow = true;
    if (system_call(SYS_munmap, start, (uint8_t *)(runtime.channel + 1) - start) == 0)
        memory_claim(runtime.channel, (size_t)(start - (uint8_t *)runtime.channel));
}

static bool is_too_wide(void)
{
    return !runtime.is_narrow && !memory_fits_in(memory_limit_bytes(), sizeof(Channel));
}

void memory_limits_prepare(void)
{
    memory_claim(runtime.channel, sizeof(Channel));
    if (is_too_wide())
        unmap_wide_pages();
}

/* Another thread could be in the middle of a record, and the child of a vfork has its parent's
 * mappings. */
static void follow_new_limit(void)
{
    RuntimeThread *thread = __libc_single_threaded ? runtime_enter() : NULL;
    if (!thread)
        return;
    uint64_t mask = UINT64_MAX;
    if (runtime_process->pid == system_call(SYS_getpid) && is_too_wide() &&
        system_call(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &mask, sizeof mask) == 0) {
        if (ring_narrow(&thread->hooks.writer) &&
            (!thread->signals.writer.ring || ring_narrow(&thread->signals.writer)))
            unmap_wide_pages();
        system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    }
    runtime_leave();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    int result = NEXT(setrlimit)(resource, limit);
    if (!result && resource == RLIMIT_AS)
        follow_new_limit();
    return result;
}

RUNTIME_EXPORT int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit,
                           struct rlimit *old)
{
    int result = NEXT(prlimit)(pid, resource, limit, old);
    if (!result && limit && resource == RLIMIT_AS)
        follow_new_limit();
    return result;
}

/* On a 64-bit system, these differ only in name. */
RUNTIME_EXPORT int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    return setrlimit(resource, (const void *)limit);
}

RUNTIME_EXPORT int prlimit64(pid_t pid, enum __rlimit_resource resource,
                             const struct rlimit64 *limit, struct rlimit64 *old)
{
    return prlimit(pid, resource, (const void *)limit, (void *)old);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
