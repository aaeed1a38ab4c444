/* Asks the loader once for each calling object, and keeps the answer. */
#include "runtime/dependency.h"

#include "base/hash.h"
#include "runtime/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

enum { COPY_MASK = 0xff, USER_PROBES = 8, LOADER_FAILURE_STATUS = 127 };

extern RUNTIME_HIDDEN const char __ehdr_start[];

/* After a tail call, the caller's address tells nothing, and the thread's last copy stands. */
static __thread const Dependency *last_dependency;
static __thread const LibraryCopy *last_copy;

static uint64_t hash_of(const struct dl_find_object *object)
{
    return hash_pair((uintptr_t)object->dlfo_link_map,
                     (uintptr_t)object->dlfo_eh_frame ^ (uintptr_t)object->dlfo_map_end << 16) &
           ~(uint64_t)COPY_MASK;
}

static const LibraryCopy *recall(Dependency *dependency, uint64_t hash)
{
    for (size_t i = 0; i < USER_PROBES; i++) {
        uint64_t user = __atomic_load_n(
            &dependency->users[((hash >> 8) + i) % DEPENDENCY_USER_SLOTS], __ATOMIC_ACQUIRE);
        if ((user & ~(uint64_t)COPY_MASK) == hash)
            return &dependency->copies[user & COPY_MASK];
    }
    return NULL;
}

static void remember(Dependency *dependency, uint64_t hash, const LibraryCopy *copy)
{
    uint64_t *slot = NULL;
    for (size_t i = 0; i < USER_PROBES && (!slot || __atomic_load_n(slot, __ATOMIC_RELAXED)); i++)
        slot = &dependency->users[((hash >> 8) + i) % DEPENDENCY_USER_SLOTS];
    __atomic_store_n(slot, hash | (uint64_t)(copy - dependency->copies), __ATOMIC_RELEASE);
}

static void *open_object(const struct link_map *object)
{
    return *object->l_name ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static LibraryCopy *take_place(Dependency *dependency, const void *start)
{
    for (size_t i = 0; i < MAX_DEPENDENCY_COPIES; i++) {
        const void *found = NULL;
        if (__atomic_compare_exchange_n(&dependency->copies[i].start, &found, start, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            found == start)
            return &dependency->copies[i];
    }
    return NULL;
}

/* Returns the copy that holds a function. It stays loaded from then on. */
static const LibraryCopy *adopt(Dependency *dependency, void *function)
{
    struct dl_find_object object;
    if (!function || _dl_find_object(function, &object) != 0 ||
        object.dlfo_map_start == __ehdr_start)
        return NULL;
    void *handle = open_object(object.dlfo_link_map);
    LibraryCopy *copy = handle ? take_place(dependency, object.dlfo_map_start) : NULL;
    if (!copy)
        return NULL;
    /* Threads that race here write the same words. */
    for (size_t i = 0; i < dependency->name_count; i++)
        __atomic_store_n(&copy->functions[i], dlsym(handle, dependency->names[i]),
                         __ATOMIC_RELAXED);
    __atomic_store_n(&dependency->latest, copy, __ATOMIC_RELEASE);
    remember(dependency, hash_of(&object), copy);
    return copy;
}

static void *look_in(const struct link_map *object, const char *name)
{
    void *handle = open_object(object);
    void *function = handle ? dlsym(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    return function;
}

static const LibraryCopy *if_it_has(const LibraryCopy *copy, size_t function)
{
    return copy && copy->functions[function] ? copy : NULL;
}

static const LibraryCopy *guess(Dependency *dependency, size_t function)
{
    const LibraryCopy *own = last_dependency == dependency ? if_it_has(last_copy, function) : NULL;
    return own ? own : if_it_has(__atomic_load_n(&dependency->latest, __ATOMIC_ACQUIRE), function);
}

static const LibraryCopy *look_globally(Dependency *dependency, size_t function)
{
    const LibraryCopy *copy = adopt(dependency, dlsym(RTLD_NEXT, dependency->names[function]));
    /* Where a private copy came first, its users stay bound to that. */
    if (copy == dependency->copies)
        __atomic_store_n(&dependency->global, copy, __ATOMIC_RELEASE);
    return copy;
}

static const LibraryCopy *look_up(Dependency *dependency, size_t function,
                                  const struct dl_find_object *user)
{
    const char *name = dependency->names[function];
    const LibraryCopy *copy = look_globally(dependency, function);
    if (!copy && user)
        copy = adopt(dependency, look_in(user->dlfo_link_map, name));
    if (copy && user)
        remember(dependency, hash_of(user), copy);
    copy = copy ? copy : guess(dependency, function);
    for (const struct link_map *object = _r_debug.r_map; !copy && object; object = object->l_next)
        copy = adopt(dependency, look_in(object, name));
    return copy;
}

typedef struct Outside {
    int saved_errno;
    bool was_inside;
} Outside;

/* The loader allocates, which is not the program's doing. */
static Outside step_inside(void)
{
    Outside outside = {errno, runtime_local.is_inside};
    runtime_local.is_inside = true;
    return outside;
}

static void step_outside(Outside outside)
{
    while (dlerror())
        continue;
    runtime_local.is_inside = outside.was_inside;
    errno = outside.saved_errno;
}

const LibraryCopy *dependency_find_global(Dependency *dependency, size_t function)
{
    Outside outside = step_inside();
    const LibraryCopy *copy = look_globally(dependency, function);
    step_outside(outside);
    return copy;
}

const LibraryCopy *dependency_search(Dependency *dependency, size_t function, const void *code)
{
    struct dl_find_object user;
    bool is_known =
        _dl_find_object((void *)code, &user) == 0 && user.dlfo_map_start != __ehdr_start;
    const LibraryCopy *copy = is_known ? if_it_has(recall(dependency, hash_of(&user)), function)
                                       : guess(dependency, function);
    if (!copy) {
        Outside outside = step_inside();
        copy = if_it_has(look_up(dependency, function, is_known ? &user : NULL), function);
        step_outside(outside);
    }
    if (!copy) {
        dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
                program_invocation_name, dependency->names[function]);
        _exit(LOADER_FAILURE_STATUS);
    }
    last_dependency = dependency;
    return last_copy = copy;
}
