/* Finds Go's table of functions in a binary, and the runtime's description of the module. */
#pragma once

#include "symbols/files/binary.h"

/* The releases that changed the table. */
typedef enum GoRelease { GO_1_16, GO_1_18, GO_1_20 } GoRelease;

enum { GO_MODULE_WORDS = 48 };

typedef struct GoSections {
    GoRelease release;
    uint8_t *table; /* free it with g_free */
    size_t table_bytes;
    uint64_t module[GO_MODULE_WORDS];
} GoSections;

bool go_sections_read(const Binary *binary, GoSections *sections);
