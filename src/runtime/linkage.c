/* Writes to the runtime's global offset table and symbol table, which the loader left read-only. */
#include "runtime/linkage.h"

#include "base/page.h"
#include "base/system_call.h"
#include "runtime/exports.h"
#include "runtime/runtime.h"

#include <sys/mman.h>

extern RUNTIME_HIDDEN const char __ehdr_start[];

static const char *const *dormant_names;
static size_t dormant_count;

/* The build puts both tables in pages that hold no code and no variables. */
static bool protect(const void *start, const void *end, int protection)
{
    uintptr_t page = (uintptr_t)start & -(uintptr_t)PAGE_BYTES;
    return system_call(SYS_mprotect, page, (uintptr_t)end - page, protection) == 0;
}

static void bind_relocations(ElfW(Sxword) table_tag, ElfW(Sxword) size_tag)
{
    const struct link_map *own = runtime_object();
    const ElfW(Rela) *relocations = dynamic_address(own, table_tag);
    const ElfW(Sym) *symbols = dynamic_address(own, DT_SYMTAB);
    const char *strings = dynamic_address(own, DT_STRTAB);
    size_t count = dynamic_number(own, size_tag) / sizeof *relocations;
    for (size_t i = 0; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        void **slot = (void **)(own->l_addr + relocations[i].r_offset);
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
            object_at(*slot) == libc_object())
            continue;
        void *function = exports_find(libc_object(), strings + symbol->st_name, NULL);
        if (function && function != *slot && protect(slot, slot + 1, PROT_READ | PROT_WRITE)) {
            *slot = function;
            protect(slot, slot + 1, PROT_READ);
        }
    }
}

void linkage_bind_to_libc(void)
{
    bind_relocations(DT_JMPREL, DT_PLTRELSZ);
    bind_relocations(DT_RELA, DT_RELASZ);
}

/* The loader passes over a symbol that is not code or data. */
static void set_type(const char *const *names, size_t count, int type)
{
    for (size_t i = 0; i < count; i++) {
        ElfW(Sym) *symbol = (ElfW(Sym) *)exports_symbol(runtime_object(), names[i], NULL);
        if (symbol)
            symbol->st_info = (unsigned char)ELF64_ST_INFO(STB_GLOBAL, type);
    }
}

static void change_symbols(const char *const *names, size_t count, int type)
{
    /* Linkers put the symbols in the first segment, ahead of their names. */
    const void *end = dynamic_address(runtime_object(), DT_STRTAB);
    if (!count || !protect(__ehdr_start, end, PROT_READ | PROT_WRITE))
        return;
    set_type(names, count, type);
    protect(__ehdr_start, end, PROT_READ);
}

void linkage_withdraw(const char *const *names, size_t count)
{
    change_symbols(names, count, STT_FILE);
}

void linkage_withdraw_until_dlopen(const char *const *names, size_t count)
{
    linkage_withdraw(names, count);
    dormant_count = count;
    dormant_names = names;
}

void linkage_expect_library(void)
{
    const char *const *names = __atomic_load_n(&dormant_names, __ATOMIC_RELAXED);
    if (names && __atomic_compare_exchange_n(&dormant_names, &names, NULL, false, __ATOMIC_RELAXED,
                                             __ATOMIC_RELAXED))
        change_symbols(names, dormant_count, STT_FUNC);
}
