/* Names the targets of indirect calls, from the symbols of the files that held them. */
#pragma once

#include "format/writer.h"

typedef struct TargetNamer TargetNamer;

TargetNamer *target_namer_new(int area_fd, Writer *writer);
void target_namer_free(TargetNamer *namer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TargetNamer, target_namer_free)

/* Returns the linker name, or else FILE+0xADDRESS with a warning. Free it with g_free. */
char *target_namer_name(TargetNamer *namer, uint64_t target);
