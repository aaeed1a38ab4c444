/* Looks up each hooked function at its first call. */
#include "runtime/next.h"

#include "runtime/exports.h"

void *next_look_up(NextFunction *function)
{
    void *address = exports_find_next(function->name, function->version);
    __atomic_store_n(&function->address, address, __ATOMIC_RELAXED);
    return address;
}
