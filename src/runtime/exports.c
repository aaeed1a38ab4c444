/* Reads the hash, symbol and version tables that the loader has mapped. It calls no string
 * function, since a sanitizer may stand in front of those and not be ready yet. */
#include "runtime/exports.h"

#include "runtime/runtime.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>

enum { VERSION_IS_HIDDEN = 0x8000 };

typedef struct SymbolSearch {
    const struct link_map *object;
    const char *name;
    const char *version;
    bool takes_default; /* as well as that version */
} SymbolSearch;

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

/* Returns NULL if a symbol has no version. */
static const char *version_name(const struct link_map *object, size_t index)
{
    const ElfW(Half) *versions = dynamic_address(object, DT_VERSYM);
    const char *at = dynamic_address(object, DT_VERDEF);
    while (versions && versions[index] > VER_NDX_GLOBAL && at) {
        const ElfW(Verdef) *version = (const void *)at;
        const ElfW(Verdaux) *name = (const void *)(at + version->vd_aux);
        if (version->vd_ndx == (versions[index] & ~VERSION_IS_HIDDEN))
            return (const char *)dynamic_address(object, DT_STRTAB) + name->vda_name;
        at = version->vd_next ? at + version->vd_next : NULL;
    }
    return NULL;
}

static bool has_version(const SymbolSearch *search, uint32_t index)
{
    const ElfW(Half) *versions = dynamic_address(search->object, DT_VERSYM);
    if (!versions || versions[index] <= VER_NDX_GLOBAL ||
        (search->takes_default && !(versions[index] & VERSION_IS_HIDDEN)))
        return true;
    const char *name = search->version ? version_name(search->object, index) : NULL;
    return name && is_same_text(name, search->version);
}

static const ElfW(Sym) * symbol_if_wanted(const SymbolSearch *search, uint32_t index)
{
    const ElfW(Sym) *symbols = dynamic_address(search->object, DT_SYMTAB);
    const char *strings = dynamic_address(search->object, DT_STRTAB);
    const ElfW(Sym) *symbol = &symbols[index];
    bool is_defined = symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
    return is_defined && is_same_text(strings + symbol->st_name, search->name) &&
                   has_version(search, index)
               ? symbol
               : NULL;
}

static const ElfW(Sym) * search_gnu_table(const SymbolSearch *search, const uint32_t *table)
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

static const ElfW(Sym) * search_system_v_table(const SymbolSearch *search, const uint32_t *table)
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

static const ElfW(Sym) * search_object(SymbolSearch search)
{
    const uint32_t *table = dynamic_address(search.object, DT_GNU_HASH);
    if (table)
        return search_gnu_table(&search, table);
    table = dynamic_address(search.object, DT_HASH);
    return table ? search_system_v_table(&search, table) : NULL;
}

const ElfW(Sym) *
    exports_symbol(const struct link_map *object, const char *name, const char *version)
{
    return search_object((SymbolSearch){object, name, version, !version});
}

static void *address_of(const struct link_map *object, const ElfW(Sym) * symbol)
{
    if (!symbol)
        return NULL;
    void *address = (void *)(object->l_addr + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return address;
    /* Resolvers on AArch64 read this argument, and those on x86-64 ignore it. */
    return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
}

void *exports_find(const struct link_map *object, const char *name, const char *version)
{
    return address_of(object, exports_symbol(object, name, version));
}

/* The first call comes before the list can grow, since dlopen has a hook, and allocates. */
static const InitialObjects *initial_objects(void)
{
    if (LIKELY(__atomic_load_n(&initial.last, __ATOMIC_ACQUIRE)))
        return &initial;
    const struct link_map *object = initial.runtime = object_at(__ehdr_start);
    while (object->l_prev) // NOLINT(clang-analyzer-core.NullDereference): the runtime is loaded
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
    /* The program asks for the C library's version, which libc_malloc_debug has as a hidden one. */
    const ElfW(Sym) *usual = version ? NULL : exports_symbol(initial.libc, name, NULL);
    const ElfW(Sym) *symbols = dynamic_address(initial.libc, DT_SYMTAB);
    SymbolSearch search = {NULL, name,
                           usual ? version_name(initial.libc, (size_t)(usual - symbols)) : version,
                           !version};
    void *address = NULL;
    for (const struct link_map *object = initial.runtime; !address && object != initial.last;) {
        search.object = object = object->l_next;
        address = address_of(object, search_object(search));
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
