/* The global variables of a binary by address. One thread at a time. */
#pragma once

#include "symbols/files/binary.h"

typedef struct DataSymbols DataSymbols;

/* Reads no symbol until an address falls inside the binary, which must outlive the result. */
DataSymbols *data_symbols_new(const Binary *binary);
void data_symbols_free(DataSymbols *symbols);

/* Returns "name" or "name+0x28" for an address of the ELF file, or NULL. Free it with g_free. */
char *data_symbols_name(DataSymbols *symbols, uint64_t address);
