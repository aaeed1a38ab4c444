/* Keeps the program's dlerror, which any call of the loader clears, even one that succeeds. */
#include "runtime/loader_call.h"

#include "runtime/exports.h"
#include "runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>

/* glibc has the state in a thread-local pointer, in the same block as errno. */
static void **error_state(void)
{
    static __thread void *stand_in;
    const ElfW(Sym) *state = exports_symbol(libc_object(), "__libc_dlerror_result", NULL);
    const ElfW(Sym) *number = exports_symbol(libc_object(), "errno", NULL);
    return state && number ? (void *)((char *)&errno - number->st_value + state->st_value)
                           : &stand_in;
}

LoaderCall loader_call_begin(void)
{
    void **state = error_state();
    LoaderCall call = {errno, runtime_local.is_inside, *state};
    runtime_local.is_inside = true;
    *state = NULL;
    return call;
}

void loader_call_end(LoaderCall call)
{
    /* After a failure, the first call returns its message, and the second frees it. */
    while (dlerror())
        continue;
    *error_state() = call.saved_error;
    runtime_local.is_inside = call.was_inside;
    errno = call.saved_errno;
}
