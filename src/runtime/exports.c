/* Reads the hash, symbol and version tables that the loader has mapped. It calls no string
 * function, since a sanitizer may stand in front of those and not be ready yet. */
#include "runtime/exports.h"

#include "runtime/runtime.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>

enum { VERSION_IS_HIDDEN = 0x8000 };

typedef struct Search {
    const struct link_map *object;
    const char *name;
    const char *version;
} Search;

/* The objects that were loaded with the program. */
typedef struct InitialObjects {
    const struct link_map *first;
    const struct link_map *runtime;
    const struct link_map *libc;
    bool is_runtime_in_front;
    const struct link_map *last; /* stored last, with release */
} InitialObjects;

extern RUNTIME_HIDDEN const char __ehdr_start[];

static InitialObjects initial;

const struct link_map *object_at(const void *address)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

ElfW(Xword) dynamic_number(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

const void *dynamic_address(const struct link_map *object, ElfW(Sxword) tag)
{
    /* The loader relocates some entries in place, and none of a section that is read-only. */
    uintptr_t address = dynamic_number(object, tag);
    return (const void *)(address && address < object->l_addr ? address + object->l_addr : address);
}

static bool is_same_text(const char *first, const char *second)
{
    while (*first && *first == *second)
        first++, second++;
    return *first == *second;
}

static bool has_version(const Search *search, uint32_t index, const char *strings)
{
    const ElfW(Half) *versions = dynamic_address(search->object, DT_VERSYM);
    if (!versions || versions[index] <= VER_NDX_GLOBAL)
        return true;
    if (!search->version)
        return !(versions[index] & VERSION_IS_HIDDEN);
    for (const char *at = dynamic_address(search->object, DT_VERDEF); at;) {
        const ElfW(Verdef) *version = (const void *)at;
        const ElfW(Verdaux) *name = (const void *)(at + version->vd_aux);
        if (version->vd_ndx == (versions[index] & ~VERSION_IS_HIDDEN))
            return is_same_text(strings + name->vda_name, search->version);
        at = version->vd_next ? at + version->vd_next : NULL;
    }
    return false;
}

static const ElfW(Sym) * symbol_if_wanted(const Search *search, uint32_t index)
{
    const ElfW(Sym) *symbols = dynamic_address(search->object, DT_SYMTAB);
    const char *strings = dynamic_address(search->object, DT_STRTAB);
    const ElfW(Sym) *symbol = &symbols[index];
    bool is_defined = symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
    return is_defined && is_same_text(strings + symbol->st_name, search->name) &&
                   has_version(search, index, strings)
               ? symbol
               : NULL;
}

static const ElfW(Sym) * search_gnu_table(const Search *search, const uint32_t *table)
{
    uint32_t hash = 5381;
    for (const uint8_t *at = (const uint8_t *)search->name; *at; at++)
        hash = 33 * hash + *at;
    uint32_t bucket_count = table[0];
    uint32_t first_index = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    const uint32_t *hashes = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        /* The low bit marks the end of a bucket. */
        uint32_t entry = hashes[index - first_index];
        const ElfW(Sym) *symbol = (entry ^ hash) <= 1 ? symbol_if_wanted(search, index) : NULL;
        if (symbol || entry & 1)
            return symbol;
    }
    return NULL;
}

static const ElfW(Sym) * search_system_v_table(const Search *search, const uint32_t *table)
{
    uint32_t hash = 0;
    for (const uint8_t *at = (const uint8_t *)search->name; *at; at++) {
        hash = (hash << 4) + *at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *links = table + 2 + table[0];
    for (uint32_t index = table[0] ? table[2 + hash % table[0]] : 0; index; index = links[index]) {
        const ElfW(Sym) *symbol = symbol_if_wanted(search, index);
        if (symbol)
            return symbol;
    }
    return NULL;
}

const ElfW(Sym) *
    exports_symbol(const struct link_map *object, const char *name, const char *version)
{
    Search search = {object, name, version};
    const uint32_t *table = dynamic_address(object, DT_GNU_HASH);
    if (table)
        return search_gnu_table(&search, table);
    table = dynamic_address(object, DT_HASH);
    return table ? search_system_v_table(&search, table) : NULL;
}

void *exports_find(const struct link_map *object, const char *name, const char *version)
{
    const ElfW(Sym) *symbol = exports_symbol(object, name, version);
    if (!symbol)
        return NULL;
    void *address = (void *)(object->l_addr + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return address;
    /* Resolvers on AArch64 read this argument, and those on x86-64 ignore it. */
    return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
}

/* The first call comes before the list can grow, since dlopen has a hook, and allocates. */
static const InitialObjects *initial_objects(void)
{
    if (LIKELY(__atomic_load_n(&initial.last, __ATOMIC_ACQUIRE)))
        return &initial;
    const struct link_map *object = initial.runtime = object_at(__ehdr_start);
    while (object->l_prev)
        object = object->l_prev;
    initial.first = object;
    for (;; object = object->l_next) {
        if (!initial.libc && exports_symbol(object, "_IO_file_jumps", NULL) &&
            exports_symbol(object, "gnu_get_libc_version", NULL))
            initial.libc = object;
        initial.is_runtime_in_front |= object == initial.runtime && !initial.libc;
        if (!object->l_next)
            break;
    }
    __atomic_store_n(&initial.last, object, __ATOMIC_RELEASE);
    return &initial;
}

const struct link_map *runtime_object(void)
{
    return initial_objects()->runtime;
}

const struct link_map *libc_object(void)
{
    return initial_objects()->libc;
}

bool exports_are_in_front(void)
{
    return initial_objects()->is_runtime_in_front;
}

void *exports_find_next(const char *name, const char *version)
{
    /* Where libkymo has loaded the runtime, its neighbours in the list may have gone since. */
    if (!exports_are_in_front())
        return exports_find(initial.libc, name, version);
    void *address = NULL;
    for (const struct link_map *object = initial.runtime; !address && object != initial.last;) {
        object = object->l_next;
        address = exports_find(object, name, version);
    }
    return address;
}

bool exports_is_defined_earlier(const char *name)
{
    for (const struct link_map *object = initial_objects()->first;
         object != initial.runtime && object != initial.libc; object = object->l_next)
        if (exports_symbol(object, name, NULL))
            return true;
    return false;
}
