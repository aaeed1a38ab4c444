/* Finds symbols in the tables of loaded objects, without the loader. dlsym would take the loader's
 * lock, replace the program's dlerror and allocate on its heap.
 *
 * All of this is async-signal-safe, leaves errno alone, and works before any constructor. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Returns the object that holds an address, or NULL. */
const struct link_map *object_at(const void *address);

const struct link_map *runtime_object(void);
const struct link_map *libc_object(void);

/* Returns the address in an entry of an object's dynamic section, or NULL. */
const void *dynamic_address(const struct link_map *object, ElfW(Sxword) tag);
ElfW(Xword) dynamic_number(const struct link_map *object, ElfW(Sxword) tag);

/* Returns an object's definition of a name, or NULL. `version` is NULL for the default one. */
const ElfW(Sym) *
    exports_symbol(const struct link_map *object, const char *name, const char *version);

/* Returns the address that the loader would give for that definition, or NULL. */
void *exports_find(const struct link_map *object, const char *name, const char *version);

/* Returns the definition that the program would have had without the runtime, as RTLD_NEXT does,
 * or NULL. It looks only in the objects that were loaded with the program, which are never
 * unloaded. */
void *exports_find_next(const char *name, const char *version);

/* Whether the program, or a library in front of the runtime, defines the name. */
bool exports_is_defined_earlier(const char *name);

/* Whether the loader puts the runtime in front of the C library, as it does for LD_PRELOAD. */
bool exports_are_in_front(void);
