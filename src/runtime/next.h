/* Finds the function that a hook stands in front of. */
#pragma once

#include <stddef.h>

typedef struct NextFunction {
    void *address;
    const char *name;
    const char *version; /* or NULL for the default one */
} NextFunction;

/* Declares, at file scope, that NEXT(name) is used. */
#define DECLARE_NEXT(name) static NextFunction next_##name = {NULL, #name}

/* The next definition of a function, with its type; NULL if there is none. Async-signal-safe. */
#define NEXT(name) ((__typeof__(&(name)))next_address(&next_##name))

/* Looks a function up now, and keeps its address. */
void *next_look_up(NextFunction *function);

static inline void *next_address(NextFunction *function)
{
    void *address = __atomic_load_n(&function->address, __ATOMIC_RELAXED);
    return __builtin_expect(address != NULL, 1) ? address : next_look_up(function);
}
