/* Works out qualified names from a module's source, for the versions whose code objects lack them. */
#pragma once

#include "symbols/files/source_file.h"

typedef struct SourceScopes SourceScopes;

SourceScopes *source_scopes_new(const SourceFile *file);
void source_scopes_free(SourceScopes *scopes);

/* `first_line` is the code object's. Returns just `name` if the source has no such function there. */
char *source_scopes_qualify(const SourceScopes *scopes, const char *name, uint32_t first_line);
