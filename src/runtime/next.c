/* Asks the loader for the definitions that come after the runtime's. */
#include "runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>

extern RUNTIME_HIDDEN NextFunction *const __start_kymo_next[];
extern RUNTIME_HIDDEN NextFunction *const __stop_kymo_next[];

void *next_look_up(NextFunction *function)
{
    int saved_errno = errno;
    bool was_inside = runtime_local.is_inside;
    runtime_local.is_inside = true;
    /* Only a failure allocates: the first call returns its message, and the second frees it. */
    void *address = dlsym(RTLD_NEXT, function->name);
    while (!address && dlerror())
        continue;
    __atomic_store_n(&function->address, address, __ATOMIC_RELAXED);
    runtime_local.is_inside = was_inside;
    errno = saved_errno;
    return address;
}

void next_look_up_all(void)
{
    for (NextFunction *const *function = __start_kymo_next; function < __stop_kymo_next; function++)
        next_address(*function);
}
