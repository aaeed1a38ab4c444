/* Hooks of mlockall and munlockall. The kernel would lock the runtime's memory too, and hold all of
 * it against `ulimit -l`. So the program's own mappings are locked one by one. */
#include "base/system_call.h"
#include "runtime/confinement/confinement.h"
#include "runtime/runtime.h"
#include "runtime/system/proc_lines.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAPS_PATH "/proc/thread-self/maps"

static bool locks_future;

DECLARE_NEXT(mlockall);
DECLARE_NEXT(munlockall);

static uintptr_t take_hex(const char **text)
{
    uintptr_t value = 0;
    for (; **text && **text != '-' && **text != ' '; ++*text)
        value = value << 4 | (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    ++*text;
    return value;
}

/* Returns 0, or the error of the first part that failed. */
static long lock_programs_part(MemoryRange range, int flags)
{
    long error = 0;
    while (!error && range.start < range.end) {
        MemoryRange own = memory_next_own(range.start);
        uintptr_t end = own.start < range.end ? own.start : range.end;
        if (range.start < end)
            error = system_call(SYS_mlock2, range.start, end - range.start, flags);
        range.start = own.end;
    }
    return error;
}

/* With MLOCK_ONFAULT, a call fails only for the limit. Without it, one also fails for pages that
 * cannot be brought in, which mlockall ignores. */
static long lock_mappings(int flags)
{
    ProcLines maps;
    proc_lines_open(&maps, MAPS_PATH);
    long error = maps.fd < 0 ? maps.fd : 0;
    while (proc_lines_next(&maps)) {
        const char *at = maps.line;
        MemoryRange range = {take_hex(&at)};
        range.end = take_hex(&at);
        bool is_vsyscall_page = (intptr_t)range.start < 0;
        long result = is_vsyscall_page || error ? 0 : lock_programs_part(range, flags);
        error = flags & MLOCK_ONFAULT && result ? result : error;
    }
    return error;
}

static bool can_stand_in(int flags)
{
    return runtime.channel && flags & MCL_CURRENT &&
           !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) && !gate_forbids(SYS_mlock2) &&
           !gate_forbids(SYS_munlockall) && !gate_forbids(SYS_read) &&
           system_call(SYS_faccessat, AT_FDCWD, MAPS_PATH, R_OK) == 0;
}

static void note_future(bool is_locked)
{
    locks_future = is_locked;
    memory_set_locks_future(is_locked);
}

static int lock_all(int flags)
{
    if (!can_stand_in(flags))
        return NEXT(mlockall)(flags);
    /* Nothing else cancels MCL_FUTURE. */
    if (locks_future && !(flags & MCL_FUTURE))
        system_call(SYS_munlockall);
    /* If the program's own memory is too much, the real call fails too, with the right errno. */
    if (lock_mappings(MLOCK_ONFAULT) != 0) {
        system_call(SYS_munlockall);
        note_future(false);
        return NEXT(mlockall)(flags);
    }
    if (!(flags & MCL_ONFAULT))
        lock_mappings(0);
    return flags & MCL_FUTURE ? NEXT(mlockall)(flags & ~MCL_CURRENT) : 0;
}

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    if (is_fork)
        note_future(false);
}

RUNTIME_SOURCE(.process_began = begin_process);

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int mlockall(int flags)
{
    int result = lock_all(flags);
    if (!result)
        note_future(flags & MCL_FUTURE);
    return result;
}

RUNTIME_EXPORT int munlockall(void)
{
    int result = NEXT(munlockall)();
    if (!result)
        note_future(false);
    return result;
}
