/* Finds the dynamic symbols of a binary that has no section headers, the way the loader does. */
#pragma once

#include "symbols/files/binary.h"

/* Gives an array of Elf64_Sym and its string table, to be released by the caller. */
bool dynamic_symbols_read(const Binary *binary, GBytes **symbols, GBytes **strings);
