/* The files that this process or its program uses, which no output may replace. They are known by
 * inode, and so under any name. Add them all before a second thread writes an output. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* `role` is static text that can follow "it is", such as "the recording itself". A path that leads
 * to no regular file is ignored. */
void input_files_add(const char *path, const char *role);

/* The same for a file that is only written to, which may be added to but not replaced. */
void input_files_add_written(const char *path, const char *role);

/* Returns the role that keeps a file from being replaced, or else added to; or NULL if it has none. */
const char *input_files_role(const struct stat *file, bool would_replace);

/* Notes a word of the program's command line, which may name a file that it is yet to make. */
void input_files_mention(const char *path);

/* Whether the last part of any such word is `name`. */
bool input_files_was_mentioned(const char *name);
