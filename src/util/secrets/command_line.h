/* Command lines as text. Free what these return with g_free. */
#pragma once

/* Joins words into a line that a shell would split into the same words. */
char *quote_command(char *const *words);

/* Returns a command line, a process's title or a message that quotes one, with *** in place of
 * each secret. The words that hold none stay as they are written. */
char *mask_secrets(const char *line);
