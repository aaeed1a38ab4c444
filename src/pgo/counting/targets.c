/* Counts the target of an indirect call by its file and its address there. Those keep their
 * meaning in another process, and after the file is unloaded. Async-signal-safe. */
#include "base/clock.h"
#include "base/hash.h"
#include "pgo/counting/counting.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>

enum { ID_MASK = 0xffff };

static struct {
    uint64_t start;
    uint64_t bytes;
    uint64_t shift; /* from an address to what is counted */
} own;

static uint64_t hash_text(uint64_t hash, const char *text)
{
    size_t length = strlen(text);
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        hash = hash_product(hash, word);
    }
    uint64_t rest = 0;
    for (; at < length; at++)
        rest = rest << 8 | (uint8_t)text[at];
    return hash_product(hash, rest);
}

static void describe(AreaObject *object, const char *name)
{
    char *path = object->path;
    long length = 0;
    if (!*name)
        system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, OBJECT_PATH_BYTES - 1);
    else if (*name != '/' && (length = system_call(SYS_getcwd, path, OBJECT_PATH_BYTES - 1)) > 0)
        path[length - 1] = '/';
    for (length = length > 0 ? length : 0; *name && length + 1 < OBJECT_PATH_BYTES; length++)
        path[length] = *name++;
}

/* Returns 0 if there is no room for another. */
static __attribute__((noinline)) uint64_t register_object(CountArea *area, const char *name)
{
    struct stat status = {0};
    system_call(SYS_newfstatat, AT_FDCWD, *name ? name : "/proc/self/exe", &status);
    uint64_t modified_ns = timespec_ns(status.st_mtim);
    uint64_t hash = hash_text(hash_pair(status.st_ino, modified_ns), name) | 1;
    for (uint32_t i = published_count(&area->head.object_count, MAX_AREA_OBJECTS); i--;)
        if (__atomic_load_n(&area->objects[i].hash, __ATOMIC_ACQUIRE) == hash)
            return i + 1;
    uint32_t index = __atomic_fetch_add(&area->head.object_count, 1, __ATOMIC_RELAXED);
    if (index >= MAX_AREA_OBJECTS)
        return 0;
    AreaObject *object = &area->objects[index];
    object->size = (uint64_t)status.st_size;
    object->modified_ns = modified_ns;
    describe(object, name);
    __atomic_store_n(&object->hash, hash, __ATOMIC_RELEASE);
    return index + 1;
}

/* An address in no file stays as it is. */
static uint64_t shift_of(CountingProcess *process, const struct link_map *map)
{
    uint64_t hash = hash_text(map->l_addr, map->l_name) & ~(uint64_t)ID_MASK;
    uint64_t *slot = &process->object_cache[(hash >> 16) % OBJECT_CACHE_SLOTS];
    uint64_t cached = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if ((cached & ~(uint64_t)ID_MASK) != hash) {
        cached = hash | register_object(process->area, map->l_name);
        __atomic_store_n(slot, cached, __ATOMIC_RELAXED);
    }
    return cached & ID_MASK ? ((cached & ID_MASK) << OBJECT_ID_SHIFT) - map->l_addr : 0;
}

void kymo_counting_locate_image(void)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)kymo_counting_locate_image, &found) != 0)
        return;
    own.start = (uintptr_t)found.dlfo_map_start;
    own.shift = shift_of(kymo_counting_image.process, found.dlfo_link_map);
    __atomic_store_n(&own.bytes, (uintptr_t)found.dlfo_map_end - own.start, __ATOMIC_RELEASE);
}

static __attribute__((noinline)) void __kymo_count_far_target(ValueTable *table, uint64_t address)
{
    CountingProcess *process = kymo_counting_image.process;
    struct dl_find_object found;
    if (process && _dl_find_object((void *)address, &found) == 0)
        address += shift_of(process, found.dlfo_link_map);
    __kymo_count_value(table, address);
}

void __kymo_count_target(ValueTable *table, uint64_t address)
{
    if (address - own.start < own.bytes)
        __kymo_count_value(table, address + own.shift);
    else
        __kymo_count_far_target(table, address);
}
