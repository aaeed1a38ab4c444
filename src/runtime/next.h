/* Finds the function that a hook stands in front of. */
#pragma once

#include <stddef.h>

typedef struct NextFunction {
    void *address;
    const char *name;
} NextFunction;

/* Declares, at file scope, that NEXT(name) is used. All such functions are looked up when the
 * runtime is loaded, so that no hook takes the loader's lock or clears the program's dlerror. */
#define DECLARE_NEXT(name)                           \
    static NextFunction next_##name = {NULL, #name}; \
    static NextFunction *const next_entry_##name     \
        __attribute__((used, retain, section("kymo_next"))) = &next_##name

/* The next definition of a function, with its type; NULL if there is none. */
#define NEXT(name) ((__typeof__(&(name)))next_address(&next_##name))

/* Looks a function up now, and keeps its address. It takes the loader's lock. */
void *next_look_up(NextFunction *function);

void next_look_up_all(void);

static inline void *next_address(NextFunction *function)
{
    void *address = __atomic_load_n(&function->address, __ATOMIC_RELAXED);
    return __builtin_expect(address != NULL, 1) ? address : next_look_up(function);
}
