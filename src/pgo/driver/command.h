/* Edits and runs command lines. */
#pragma once

#include <glib.h>

/* A command is a GPtrArray of words, which it owns, with no NULL at its end. */
GPtrArray *command_new(char *const *words);
void command_add(GPtrArray *command, const char *word);

/* Each returns the index of the first such word, or -1. */
int command_find(const GPtrArray *command, const char *word);
int command_find_prefix(const GPtrArray *command, const char *prefix);

/* Returns the word after an option, or NULL; and replaces it. */
const char *command_value(const GPtrArray *command, const char *option);
void command_set_value(GPtrArray *command, const char *option, const char *value);

/* Removes each use of an option, with so many words after it. */
void command_remove(GPtrArray *command, const char *option, guint value_count);

/* Returns the status as a shell gives it. With a `log`, all of the output goes to that file. */
int command_run(const GPtrArray *command, const char *log, GError **error);

/* From here on a signal that would end kymo goes to the command instead. The second then ends kymo
 * by that signal, if one came. */
void commands_relay_signals(void);
void commands_end_by_signal(void);
