/* Reads what HotSpot publishes about itself: the layout of its structures, which it keeps for
 * debuggers, and the counters that jstat shows. Another JVM has neither. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* `library` is libjvm. */
void jvm_structs_open(const struct link_map *library);

/* Returns the address of a field of `object`, or of a static one. Returns NULL if there is no such
 * field, or if it needs an object and that is NULL. It searches a list, so keep the result. */
void *jvm_field(const void *object, const char *type, const char *name);

/* Likewise, but returns the pointer that the field holds. */
void *jvm_pointer(const void *object, const char *type, const char *name);

/* Returns the address of a counter's int64_t or text, or NULL. */
const void *jvm_counter(const char *name);
