/* Names the addresses of one binary, from its symbols and its debug information together.
 * One thread at a time, with a stack of DEMANGLE_STACK_BYTES. */
#pragma once

#include "symbols/dwarf/debug_info.h"
#include "symbols/symbol_table.h"

/* One function at an address. Any text may be NULL; it lives as long as the symbolizer. */
typedef struct NamedPlace {
    const char *function;
    const char *mangled; /* only where it differs */
    SourcePlace source;
} NamedPlace;

typedef struct Symbolizer Symbolizer;

typedef enum SymbolizerManner {
    SYMBOLIZER_FAST,
    SYMBOLIZER_SPARING, /* of memory, which makes it slower on large compressed debug files */
    /* Of a large debug file of the system's it reads only the symbols: inflating libc's DWARF takes
     * longer than a short program runs. Such code gets no lines or inlined calls. */
    SYMBOLIZER_HASTY,
    SYMBOLIZER_SYMBOLS_ONLY,
} SymbolizerManner;

/* Opens the binary's debug information, wherever that is, which may take long. A download is
 * given up once `*cancelled` is set. The binary must outlive the symbolizer. */
Symbolizer *symbolizer_new(const Binary *binary, SymbolizerManner manner, const gint *cancelled);
void symbolizer_free(Symbolizer *symbolizer);

/* Gives the function at an address, then each call inlined there. Returns how many, at least 1.
 * `function_start` is where CFI says that the function starts, or 0: a symbol that has no size
 * does not reach past such a start. Code that nothing names gets a NULL function. */
size_t symbolizer_lookup(Symbolizer *symbolizer, uint64_t address, uint64_t function_start,
                         NamedPlace places[MAX_INLINE_DEPTH]);

/* Returns the name of the function that the source calls where this address is returned to, or NULL. */
const char *symbolizer_callee(Symbolizer *symbolizer, uint64_t return_address);

/* Narrows what a lookup gave for folded code to the function that `callee` names, if it is one of
 * those. Returns how many places there are then. */
size_t symbolizer_unfold(Symbolizer *symbolizer, uint64_t address, const char *callee,
                         NamedPlace places[MAX_INLINE_DEPTH], size_t count);

/* Returns the symbol that covers an address, or NULL. */
const CodeSymbol *symbolizer_symbol_at(const Symbolizer *symbolizer, uint64_t address);

/* Returns the symbols in the order of their addresses, and NULL past the last. */
const CodeSymbol *symbolizer_symbol(const Symbolizer *symbolizer, size_t index);

/* Returns the names of the functions that are inlined anywhere, to be freed; or none, if the debug information
 * has more than `most_bytes`. */
GPtrArray *symbolizer_list_inlined(Symbolizer *symbolizer, uint64_t most_bytes);

typedef struct SymbolProblem {
    const char *kind; /* a constant, for the end of "N files ..."; NULL if all is well */
    const char *text; /* with its remedy, to follow the binary's path */
} SymbolProblem;

/* Returns what has gone wrong so far. */
SymbolProblem symbolizer_problem(Symbolizer *symbolizer);

/* Returns the name that reports show for one of those symbols. It reads no debug information. */
const char *symbolizer_name_of(Symbolizer *symbolizer, const CodeSymbol *symbol);
