/* Warnings about single files. A program may have thousands, so only the first few of a kind get a
 * warning each, and the rest share one. */
#pragma once

#include "format/writer.h"

typedef struct ImageWarnings ImageWarnings;

ImageWarnings *image_warnings_new(Writer *writer);
void image_warnings_free(ImageWarnings *warnings);

/* `kind` is a constant that can follow "N files", and the text follows the path. */
G_GNUC_PRINTF(4, 5)
void image_warnings_add(ImageWarnings *warnings, const char *kind, const char *path,
                        const char *format, ...);

/* Writes the shared warnings. */
void image_warnings_finish(ImageWarnings *warnings);
