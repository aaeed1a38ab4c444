/* The kernel's functions, from a list in the form of /proc/kallsyms. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct KernelSymbols KernelSymbols;

/* Returns NULL if the list cannot be read, or hides its addresses, as it does from most users. The
 * kernel takes some 50 ms to print its own. */
KernelSymbols *kernel_symbols_load(const char *path);
void kernel_symbols_free(KernelSymbols *symbols);

/* Returns the name of the function at an address, or NULL. */
const char *kernel_symbols_find(const KernelSymbols *symbols, uint64_t address, bool takes_modules);

/* Returns the address that a list gives a name, or 0. It reads only as far as that. */
uint64_t kernel_symbol_address(const char *path, const char *name);
