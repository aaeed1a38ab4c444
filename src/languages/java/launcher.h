/* Tells whether a program starts a JVM, and makes the option that loads kymo's agent into it.
 * Async-signal-safe; leaves errno alone. */
#pragma once

#include <stddef.h>

#define LAUNCHER_LIBRARY "libjli.so"

typedef enum JavaLauncher {
    LAUNCHER_NONE,
    LAUNCHER_JAVA, /* takes the JVM's options as they are */
    LAUNCHER_TOOL, /* such as javac, which takes them after -J */
} JavaLauncher;

/* `path` is relative to `folder_fd`. */
JavaLauncher java_launcher_at(int folder_fd, const char *path);

/* How much room java_add_agent needs. */
size_t java_arguments_bytes(char *const *arguments, const char *agent);

/* Returns a copy of the arguments, made in `room`, that loads the agent; or themselves if they do. */
char *const *java_add_agent(JavaLauncher launcher, char *const *arguments, const char *agent,
                            void *room);
