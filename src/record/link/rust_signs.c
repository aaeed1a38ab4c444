/* Rust's default allocator has symbols that begin with __rdl_, and it is the only part of the standard
 * library that calls calloc. The linker drops both when there is another, which older compilers name __rg_. */
#include "record/link/rust_signs.h"

static bool holds(GBytes *bytes, const char *text, bool is_at_end)
{
    return bytes && g_bytes_get_size(bytes) &&
           memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), text,
                  strlen(text) + is_at_end);
}

static GBytes *section_of(const Binary *binary, const char *name)
{
    return binary_read_section(binary, name, &(uint64_t){0});
}

static bool is_rust(const Binary *binary)
{
    /* In two parts, or kymo's own file would have it. */
    g_autofree char *variable = g_strconcat("RUST_", "BACKTRACE", NULL);
    g_autoptr(GBytes) constants = section_of(binary, ".rodata");
    return holds(constants, variable, false);
}

static bool has_own_allocator(const Binary *binary)
{
    if (!is_rust(binary))
        return false;
    g_autoptr(GBytes) constants = section_of(binary, ".rodata");
    g_autoptr(GBytes) symbols = section_of(binary, ".strtab");
    g_autoptr(GBytes) imports = section_of(binary, ".dynstr");
    if (holds(symbols, "__rg_alloc", true))
        return true;
    if (!imports || !holds(constants, "memory allocation of ", false) ||
        holds(symbols, "__rdl_alloc", true))
        return false;
    return holds(symbols, "__rust_alloc", true) || !holds(imports, "calloc", true) ||
           holds(constants, "<jemalloc>: ", false) || holds(constants, "mimalloc: ", false);
}

const RuntimeSigns rust_allocator_signs = {
    .is_built_in = has_own_allocator,
    .warning =
        "has a global allocator of its own, so kymo sees only the blocks that it gets from malloc; "
        "build it without #[global_allocator]",
};

const RuntimeSigns rust_lock_signs = {
    .is_built_in = is_rust,
    .warning = "is written in Rust, whose standard locks kymo cannot trace; --view waits has the "
               "time spent waiting for them",
};
