/* Secrets that stand inside one argument: in a URL, a header, a connection string, JSON or SQL. */
#pragma once

#include <glib.h>

#define SECRET_MASK "***"

/* A word with no name before it is taken for a token only from this length on. */
enum { MIN_TOKEN_BYTES = 20 };

/* Replaces each with SECRET_MASK, in place. */
void mask_secret_fields(GString *text);

/* Returns how many bytes at the start of `text` could be the name of an option, variable or field. */
size_t field_name_length(const char *text);
