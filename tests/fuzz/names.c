/* A binary with its symbols, DWARF and Go's table, and lookups of addresses all over its code. */
#include "fuzz.h"

#include "symbols/symbolizer.h"

enum { MAX_SYMBOLS = 64, LOOKUPS_PER_SYMBOL = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const gint is_cancelled = true;
    g_autoptr(Binary) binary = binary_from_bytes(data, size, "input");
    if (!binary)
        return 0;
    Symbolizer *symbolizer = symbolizer_new(binary, SYMBOLIZER_SPARING, &is_cancelled);
    const CodeSymbol *symbol;
    for (size_t i = 0; i < MAX_SYMBOLS && (symbol = symbolizer_symbol(symbolizer, i)); i++) {
        for (uint64_t part = 0; part < LOOKUPS_PER_SYMBOL; part++) {
            uint64_t address =
                symbol->address + (symbol->end - symbol->address) / LOOKUPS_PER_SYMBOL * part;
            NamedPlace places[MAX_INLINE_DEPTH];
            size_t count = symbolizer_lookup(symbolizer, address, 0, places);
            const char *callee = symbolizer_callee(symbolizer, address);
            symbolizer_unfold(symbolizer, address, callee ? callee : "main", places, count);
        }
    }
    symbolizer_problem(symbolizer);
    symbolizer_free(symbolizer);
    return 0;
}
