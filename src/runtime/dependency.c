/* Asks the loader once for each calling object, and keeps the answer. */
#include "runtime/dependency.h"

#include "base/hash.h"
#include "runtime/exports.h"
#include "runtime/loader_call.h"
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

/* Returns the copy that holds a function. */
static const LibraryCopy *adopt(Dependency *dependency, void *function)
{
    struct dl_find_object object;
    if (!function || _dl_find_object(function, &object) != 0 ||
        object.dlfo_map_start == __ehdr_start)
        return NULL;
    LibraryCopy *copy = take_place(dependency, object.dlfo_map_start);
    if (!copy)
        return NULL;
    /* Threads that race here write the same words. */
    for (size_t i = 0; i < dependency->name_count; i++)
        __atomic_store_n(&copy->functions[i],
                         exports_find(object.dlfo_link_map, dependency->names[i], NULL),
                         __ATOMIC_RELAXED);
    __atomic_store_n(&dependency->latest, copy, __ATOMIC_RELEASE);
    remember(dependency, hash_of(&object), copy);
    return copy;
}

/* For a library that dlclose could unload. It stays loaded from then on. */
static const LibraryCopy *adopt_for_good(Dependency *dependency, void *function)
{
    const struct link_map *object = function ? object_at(function) : NULL;
    return object && open_object(object) ? adopt(dependency, function) : NULL;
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

static const LibraryCopy *take_as_global(Dependency *dependency, const LibraryCopy *copy)
{
    /* Where a private copy came first, its users stay bound to that. */
    if (copy == dependency->copies)
        __atomic_store_n(&dependency->global, copy, __ATOMIC_RELEASE);
    return copy;
}

static const LibraryCopy *look_up(Dependency *dependency, size_t function,
                                  const struct dl_find_object *user)
{
    const char *name = dependency->names[function];
    const LibraryCopy *copy =
        take_as_global(dependency, adopt_for_good(dependency, dlsym(RTLD_NEXT, name)));
    if (!copy && user)
        copy = adopt_for_good(dependency, look_in(user->dlfo_link_map, name));
    if (copy && user)
        remember(dependency, hash_of(user), copy);
    copy = copy ? copy : guess(dependency, function);
    for (const struct link_map *object = _r_debug.r_map; !copy && object; object = object->l_next)
        copy = adopt_for_good(dependency, look_in(object, name));
    return copy;
}

const LibraryCopy *dependency_find_initial(Dependency *dependency, size_t function)
{
    const LibraryCopy *copy = __atomic_load_n(&dependency->global, __ATOMIC_ACQUIRE);
    if (copy)
        return if_it_has(copy, function);
    return take_as_global(dependency,
                          adopt(dependency, exports_find_next(dependency->names[function], NULL)));
}

const LibraryCopy *dependency_search(Dependency *dependency, size_t function, const void *code)
{
    struct dl_find_object user;
    bool is_known =
        _dl_find_object((void *)code, &user) == 0 && user.dlfo_map_start != __ehdr_start;
    const LibraryCopy *copy = is_known ? if_it_has(recall(dependency, hash_of(&user)), function)
                                       : guess(dependency, function);
    if (!copy && !__atomic_load_n(&dependency->latest, __ATOMIC_ACQUIRE))
        copy = dependency_find_initial(dependency, function);
    if (!copy) {
        LoaderCall call = loader_call_begin();
        copy = if_it_has(look_up(dependency, function, is_known ? &user : NULL), function);
        loader_call_end(call);
    }
    if (!copy) {
        dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
                program_invocation_name, dependency->names[function]);
        _exit(LOADER_FAILURE_STATUS);
    }
    last_dependency = dependency;
    return last_copy = copy;
}
