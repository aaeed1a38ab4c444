/* How a recorder tells the `kymo watch` that started it which name its file got. The name that was
 * asked for may hold placeholders, or be another recorder's. */
#pragma once

#include <glib.h>

/* For `watch`, before it starts the recorder. Returns the end to read, or -1. */
int name_pipe_open(GError **error);

/* Returns the name, to be freed with g_free; or NULL if it has not come yet. */
char *name_pipe_read(int fd);

/* For the recorder, before it starts the program: hides the pipe from that. */
void name_pipe_adopt(void);

/* It does nothing unless `watch` started this recorder. */
void name_pipe_write(const char *path);
