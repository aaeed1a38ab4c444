/* Names the addresses of one binary, from its symbols and its debug information together.
 * One thread at a time, with a stack of DEMANGLE_STACK_BYTES. */
#pragma once

#include "symbols/debug_info.h"
#include "symbols/symbol_table.h"

/* One function at an address. Any text may be NULL; it lives as long as the symbolizer. */
typedef struct NamedPlace {
    const char *function;
    const char *mangled; /* only where it differs */
    SourcePlace source;
} NamedPlace;

typedef struct Symbolizer Symbolizer;

/* Opens the binary's debug information, wherever that is, which may take long. A download is
 * given up once `*cancelled` is set. The binary must outlive the symbolizer. */
Symbolizer *symbolizer_new(const Binary *binary, const gint *cancelled);

/* As symbolizer_new, but of a large debug file of the system's it reads only the symbols: inflating
 * libc's DWARF takes longer than a short program runs. Such code gets no lines or inlined calls. */
Symbolizer *symbolizer_new_in_haste(const Binary *binary, const gint *cancelled);
void symbolizer_free(Symbolizer *symbolizer);

/* Gives the function at an address, then each call inlined there. Returns how many, at least 1.
 * `function_start` is where CFI says that the function starts, or 0: a symbol that has no size
 * does not reach past such a start. Code that nothing names gets a NULL function. */
size_t symbolizer_lookup(Symbolizer *symbolizer, uint64_t address, uint64_t function_start,
                         NamedPlace places[MAX_INLINE_DEPTH]);

/* Returns the symbol that covers an address, or NULL. */
const CodeSymbol *symbolizer_symbol_at(const Symbolizer *symbolizer, uint64_t address);

/* Returns the symbols in the order of their addresses, and NULL past the last. */
const CodeSymbol *symbolizer_symbol(const Symbolizer *symbolizer, size_t index);

/* Returns what has gone wrong so far and its remedy, to follow the binary's path; or NULL. */
const char *symbolizer_problem(const Symbolizer *symbolizer);
