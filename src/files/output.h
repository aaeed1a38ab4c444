/* Every file that kymo writes for the user. docs/files.md has the rules.
 * A regular file is a draft until it is committed; a descriptor, pipe or device is written to at
 * once. Each failure names the file, the cause and the remedy. */
#pragma once

#include "files/replacement.h"

#include <stdio.h>

typedef struct Output Output;

/* A `path` of NULL or "-" is standard output. Fails if the output could not be committed as things
 * stand, so call it before the work begins. */
Output *output_open(const char *path, OutputKind kind, GError **error);

/* For a live recording whose program has started, so that it is too late to refuse its name. */
Output *output_open_mid_run(const char *path, GError **error);

/* Write by one of these two. The output owns both. */
int output_fd(const Output *output);
FILE *output_stream(Output *output);

/* Changes the name to another in the same folder. It does nothing once that is committed. */
void output_rename(Output *output, const char *path);

/* Gives the file its name. Writing may go on. */
bool output_commit(Output *output, GError **error);

/* For a live recording that is finished. If the program has removed it, this puts it back. If it has
 * kept clear of a name that the program might write, it takes that name now, if it is free. */
bool output_reclaim_name(Output *output, GError **error);

/* As output_commit, only if the name is free. If it is not, it returns false and sets no error. */
bool output_commit_if_new(Output *output, GError **error);

/* The name that was asked for, or the one that a live recording got in its place. */
const char *output_name(const Output *output);

/* Returns a line that tells why a live recording got another name, and which; or NULL. */
const char *output_diversion(const Output *output);

/* Returns a new descriptor that reads what was written from its start, wherever the file has moved
 * since; or -1 if there is no reading it back. */
int output_read_back(const Output *output);

/* Frees the output, and drops it unless it was committed. Fails if a write failed late. */
bool output_close(Output *output, GError **error);

/* Commits it if `is_wanted`, and closes it. Returns whether it was wanted and all went well. */
bool output_finish(Output *output, bool is_wanted, GError **error);
