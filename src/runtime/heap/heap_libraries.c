/* Notices libraries that are loaded so that they bind to the C library directly, past every hook. */
#include "runtime/linkage.h"
#include "runtime/runtime.h"

#include <dlfcn.h>

DECLARE_NEXT(dlopen);
DECLARE_NEXT(dlmopen);

static __attribute__((noinline)) void report(const char *path)
{
    RuntimeThread *thread =
        path && runtime_settings()->heap_interval_bytes ? runtime_enter() : NULL;
    if (!thread)
        return;
    size_t length = strnlen(path, PATH_MAX);
    char *room = runtime_reserve(thread, RECORD_UNHOOKED_LIBRARY, 0, length + 1);
    if (room) {
        *(char *)mempcpy(room, path, length) = '\0';
        runtime_commit(thread);
    }
    runtime_leave();
}

/* Both must end in tail calls: the loader searches the RUNPATH of whoever it returns to. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT void *dlopen(const char *path, int flags)
{
    if (path)
        linkage_expect_library();
    if (flags & RTLD_DEEPBIND)
        report(path);
    return NEXT(dlopen)(path, flags);
}

RUNTIME_EXPORT void *dlmopen(Lmid_t space, const char *path, int flags)
{
    if (space != LM_ID_BASE || flags & RTLD_DEEPBIND)
        report(path);
    return NEXT(dlmopen)(space, path, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
