/* Readies a file's debug sections for libdw, which would otherwise inflate all of them by zlib. */
#pragma once

#include <glib.h>
#include <libelf.h>

/* Hides the sections that name no code, and inflates the others. Returns the memory of those, which
 * must outlive the use of `elf`. A section that is damaged is left for libdw to refuse. */
GPtrArray *dwarf_sections_prepare(Elf *elf);
