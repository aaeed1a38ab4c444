/* Writes to the runtime's global offset table and symbol table, which the loader left read-only. */
#include "runtime/linkage.h"

#include "base/system_call.h"
#include "runtime/exports.h"
#include "runtime/runtime.h"

#include <sys/auxv.h>
#include <sys/mman.h>

/* The build puts both tables in pages that hold no code and no variables. */
static bool protect(const void *start, const void *end, int protection)
{
    uintptr_t page = (uintptr_t)start & -(uintptr_t)getauxval(AT_PAGESZ);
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

void linkage_withdraw(const char *const *names, size_t count)
{
    /* The symbol table lies between these two. */
    const void *start = dynamic_address(runtime_object(), DT_SYMTAB);
    const void *end = dynamic_address(runtime_object(), DT_STRTAB);
    if (!count || !protect(start, end, PROT_READ | PROT_WRITE))
        return;
    for (size_t i = 0; i < count; i++) {
        ElfW(Sym) *symbol = (ElfW(Sym) *)exports_symbol(runtime_object(), names[i], NULL);
        /* The loader passes over a symbol that has no value. */
        if (symbol)
            symbol->st_value = 0;
    }
    protect(start, end, PROT_READ);
}
