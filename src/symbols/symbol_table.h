/* The functions of a binary by address, from its ELF symbols and its PLT. One thread at a time. */
#pragma once

#include "symbols/files/binary.h"
#include "symbols/go/go_table.h"

typedef struct CodeSymbol {
    uint64_t address;
    uint64_t end;
    const char *name; /* as the linker has it; for a stub, that of its target */
    const char *const
        *folded;   /* where this code is that of several functions, their names; or NULL */
    uint32_t rank; /* of several names for one address, the lowest is the best known */
    bool is_stub;
    bool is_weak;
    bool is_resolver; /* it only picks the function that has this name, for the loader */
    bool is_label;    /* it has no size, so `end` is only where the next symbol or section begins */
} CodeSymbol;

typedef struct SymbolTable SymbolTable;

/* `debug_file` may be NULL. Both must outlive the table. */
SymbolTable *symbol_table_load(const Binary *binary, const Binary *debug_file);

/* Puts Go's own account of its functions in place of the linker's. `go` must outlive the table. */
void symbol_table_add_go(SymbolTable *table, const GoTable *go);
void symbol_table_free(SymbolTable *table);

/* Returns the symbol that covers an address, or NULL. */
const CodeSymbol *symbol_table_find(const SymbolTable *table, uint64_t address);

/* The symbols in the order of their addresses. */
size_t symbol_table_count(const SymbolTable *table);
const CodeSymbol *symbol_table_get(const SymbolTable *table, size_t index);

/* Whether the binary has symbols or section headers that could not be read. */
bool symbol_table_is_damaged(const SymbolTable *table);
