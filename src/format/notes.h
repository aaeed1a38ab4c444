/* Writes a recording's notes about itself: settings, warnings and losses.
 * The secrets in a command, a comment or a warning are masked. */
#pragma once

#include "format/writer.h"

/* Returns the id of a command line, a title or a message, with its secrets masked. */
uint32_t writer_masked_string(Writer *writer, const char *text);

void note_setting(Writer *writer, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Notes what was run, in which folder, and the version of kymo. */
void note_command(Writer *writer, const char *command);

/* Every report of the recording shows the message, once however often it is noted.
 * It says what is missing or doubtful, and then the remedy. */
void note_warning(Writer *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);

void note_loss(Writer *writer, const char *source, uint64_t count);
