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

/* glibc has it from 2.35 on. A program that was linked against an older one looks for it as it
 * starts. Where there is none, targets in other files stay addresses. */
#pragma weak _dl_find_object
static int (*find_object)(void *, struct dl_find_object *) = _dl_find_object;

/* The image's own code. */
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
static uint64_t shift_of(CountingProcess *process, uint64_t bias, const char *name)
{
    uint64_t hash = hash_text(bias, name) & ~(uint64_t)ID_MASK;
    uint64_t *slot = &process->object_cache[(hash >> 16) % OBJECT_CACHE_SLOTS];
    uint64_t cached = __atomic_load_n(slot, __ATOMIC_RELAXED);
    if ((cached & ~(uint64_t)ID_MASK) != hash) {
        cached = hash | register_object(process->area, name);
        __atomic_store_n(slot, cached, __ATOMIC_RELAXED);
    }
    return cached & ID_MASK ? ((cached & ID_MASK) << OBJECT_ID_SHIFT) - bias : 0;
}

static int note_if_own(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uint64_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || (uintptr_t)note_if_own - start >= segment->p_memsz)
            continue;
        own.start = start;
        own.shift = shift_of(kymo_counting_image.process, object->dlpi_addr, object->dlpi_name);
        __atomic_store_n(&own.bytes, segment->p_memsz, __ATOMIC_RELEASE);
        return 1;
    }
    return 0;
}

void kymo_counting_locate_image(void)
{
    dl_iterate_phdr(note_if_own, NULL);
    if (!find_object && !(find_object = dlsym(RTLD_DEFAULT, "_dl_find_object")))
        dlerror();
}

static __attribute__((noinline)) void __kymo_count_far_target(ValueTable *table, uint64_t address)
{
    CountingProcess *process = kymo_counting_image.process;
    struct dl_find_object found;
    if (process && find_object && find_object((void *)address, &found) == 0)
        address += shift_of(process, found.dlfo_link_map->l_addr, found.dlfo_link_map->l_name);
    __kymo_count_value(table, address);
}

void __kymo_count_target(ValueTable *table, uint64_t address)
{
    if (address - own.start < own.bytes)
        __kymo_count_value(table, address + own.shift);
    else
        __kymo_count_far_target(table, address);
}
