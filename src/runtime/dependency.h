/* Finds the functions of a library that the program may load late, privately or several times, as
 * Python's modules each do with the libraries that they bundle. A hook on one has no single "next" function. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_DEPENDENCY_FUNCTIONS = 48, MAX_DEPENDENCY_COPIES = 32, DEPENDENCY_USER_SLOTS = 256 };

/* One loaded file. A function that it lacks is NULL. */
typedef struct LibraryCopy {
    const void *start;
    void *functions[MAX_DEPENDENCY_FUNCTIONS];
} LibraryCopy;

/* Define it with its names, and the rest zeroed. */
typedef struct Dependency {
    const char *const *names;
    size_t name_count;
    const LibraryCopy *global; /* which every caller binds to */
    const LibraryCopy *latest;
    LibraryCopy copies[MAX_DEPENDENCY_COPIES];
    uint64_t users[DEPENDENCY_USER_SLOTS]; /* a hash of an object, with its copy in the low byte */
} Dependency;

/* Private to this header. */
const LibraryCopy *dependency_search(Dependency *dependency, size_t function, const void *code);

/* Returns the copy from which the loader would have given `function` to the object that holds
 * `code`. The first call for an object may take the loader's lock. If there is no such function, it
 * ends the process as the loader does. */
static inline const LibraryCopy *dependency_find(Dependency *dependency, size_t function,
                                                 const void *code)
{
    const LibraryCopy *global = __atomic_load_n(&dependency->global, __ATOMIC_ACQUIRE);
    return global && global->functions[function] ? global
                                                 : dependency_search(dependency, function, code);
}

/* Returns the copy with `function` that was loaded with the program, or NULL. It takes no lock. */
const LibraryCopy *dependency_find_initial(Dependency *dependency, size_t function);
