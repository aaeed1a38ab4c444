/* Follows the program into those that it runs, whatever environment it gives them.
 * These hooks may run in the child of a vfork, so they allocate nothing but stack. */
#include "base/system_call.h"
#include "channel/java_launcher.h"
#include "channel/obstacle.h"
#include "runtime/environment.h"
#include "runtime/runtime.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>

enum { FOUND_PATH_BYTES = 512 };

typedef enum Manner { BY_PATH = 0, BY_SEARCH = 1, IN_CHILD = 2 } Manner;

DECLARE_NEXT(execve);
DECLARE_NEXT(execvpe);
DECLARE_NEXT(execveat);
DECLARE_NEXT(fexecve);
DECLARE_NEXT(posix_spawn);
DECLARE_NEXT(posix_spawnp);
DECLARE_NEXT(system);
DECLARE_NEXT(popen);

/* The process may have changed its user or its root since it started. */
static Obstacle obstacle_of_process(void)
{
    struct shmid_ds segment = {0};
    if (system_call(SYS_faccessat, AT_FDCWD, runtime.channel->runtime_path, R_OK) != 0 ||
        system_call(SYS_shmctl, runtime.channel_id, IPC_STAT, &segment) != 0)
        return OBSTACLE_NO_ACCESS;
    /* Capabilities may let it in now, but exec drops them. */
    long user = system_call(SYS_geteuid);
    if (user != 0 && user != segment.shm_perm.uid)
        return OBSTACLE_NO_ACCESS;
    return system_call(SYS_getuid) != user ? OBSTACLE_PRIVILEGED : OBSTACLE_NONE;
}

static void report(Obstacle obstacle, const char *path)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    size_t length = strnlen(path, PATH_MAX);
    ObstacleRecord *record =
        runtime_reserve(thread, RECORD_OBSTACLE, 0, sizeof *record + length + 1);
    if (record) {
        record->obstacle = obstacle;
        *(char *)mempcpy(record + 1, path, length) = '\0';
        runtime_commit(thread);
    }
    runtime_leave();
}

/* Where preloading would only make the loader complain, it tells the recorder instead. */
static __attribute__((noinline)) bool is_to_follow(int folder_fd, const char *path, Manner manner)
{
    runtime_settings();
    if (!runtime.channel || !channel_is_open(runtime.channel))
        return false;
    if (runtime.channel->only_parent &&
        (manner & IN_CHILD || system_call(SYS_getpid) != runtime.channel->only_pid))
        return false;
    char found[FOUND_PATH_BYTES];
    if (manner & BY_SEARCH)
        path = find_program(path, environment_get(environ, "PATH"), found, sizeof found);
    Obstacle obstacle = obstacle_of_process();
    if (obstacle == OBSTACLE_NONE)
        obstacle = obstacle_of_program(folder_fd, path);
    if (obstacle != OBSTACLE_NONE)
        report(obstacle, path);
    return obstacle_allows_preload(obstacle);
}

static __attribute__((noinline)) JavaLauncher launcher_to_follow(int folder_fd, const char *path,
                                                                 Manner manner)
{
    if (!runtime.settings.traces_gc)
        return LAUNCHER_NONE;
    char found[FOUND_PATH_BYTES];
    if (manner & BY_SEARCH)
        path = find_program(path, environment_get(environ, "PATH"), found, sizeof found);
    return java_launcher_at(folder_fd, path);
}

/* A macro, since the lists live in the hook's frame. */
#define FOLLOW(arguments, variables, folder_fd, path, manner)                    \
    do {                                                                         \
        if (is_to_follow(folder_fd, path, manner)) {                             \
            void *room = alloca(environment_extended_bytes(variables));          \
            (variables) = environment_extend(variables, room);                   \
            JavaLauncher launcher = launcher_to_follow(folder_fd, path, manner); \
            const char *agent = runtime.channel->runtime_path;                   \
            if (launcher != LAUNCHER_NONE) {                                     \
                room = alloca(java_arguments_bytes(arguments, agent));           \
                (arguments) = java_add_agent(launcher, arguments, agent, room);  \
            }                                                                    \
        }                                                                        \
    } while (0)

static int run(const char *path, Manner manner, char *const *arguments, char *const *variables)
{
    FOLLOW(arguments, variables, AT_FDCWD, path, manner);
    return (manner == BY_SEARCH ? NEXT(execvpe) : NEXT(execve))(path, arguments, variables);
}

static int run_list(const char *path, Manner manner, const char *first, va_list rest,
                    bool has_variables)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return run(path, manner, arguments, has_variables ? va_arg(rest, char **) : environ);
}

static void expose_for_shell(void)
{
    int saved_errno = errno;
    if (is_to_follow(AT_FDCWD, "/bin/sh", IN_CHILD) && runtime_enter()) {
        environment_expose();
        runtime_leave();
    }
    errno = saved_errno;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int execve(const char *path, char *const arguments[], char *const variables[])
{
    return run(path, BY_PATH, arguments, variables);
}

RUNTIME_EXPORT int execv(const char *path, char *const arguments[])
{
    return run(path, BY_PATH, arguments, environ);
}

RUNTIME_EXPORT int execvpe(const char *name, char *const arguments[], char *const variables[])
{
    return run(name, BY_SEARCH, arguments, variables);
}

RUNTIME_EXPORT int execvp(const char *name, char *const arguments[])
{
    return run(name, BY_SEARCH, arguments, environ);
}

#define LIST_HOOK(name, manner, has_variables)                           \
    RUNTIME_EXPORT int name(const char *path, const char *first, ...)    \
    {                                                                    \
        va_list rest;                                                    \
        va_start(rest, first);                                           \
        int result = run_list(path, manner, first, rest, has_variables); \
        va_end(rest);                                                    \
        return result;                                                   \
    }
LIST_HOOK(execl, BY_PATH, false)
LIST_HOOK(execle, BY_PATH, true)
LIST_HOOK(execlp, BY_SEARCH, false)

RUNTIME_EXPORT int execveat(int folder_fd, const char *path, char *const arguments[],
                            char *const variables[], int flags)
{
    FOLLOW(arguments, variables, folder_fd, path, BY_PATH);
    return NEXT(execveat)(folder_fd, path, arguments, variables, flags);
}

RUNTIME_EXPORT int fexecve(int fd, char *const arguments[], char *const variables[])
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    FOLLOW(arguments, variables, AT_FDCWD, path, BY_PATH);
    return NEXT(fexecve)(fd, arguments, variables);
}

#define SPAWN_HOOK(name, manner)                                                               \
    RUNTIME_EXPORT int name(                                                                   \
        pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,               \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const variables[]) \
    {                                                                                          \
        FOLLOW(arguments, variables, AT_FDCWD, path, manner);                                  \
        return NEXT(name)(pid, path, actions, attributes, arguments, variables);               \
    }
SPAWN_HOOK(posix_spawn, BY_PATH | IN_CHILD)
SPAWN_HOOK(posix_spawnp, BY_SEARCH | IN_CHILD)

RUNTIME_EXPORT int system(const char *command)
{
    expose_for_shell();
    return NEXT(system)(command);
}

RUNTIME_EXPORT FILE *popen(const char *command, const char *mode)
{
    expose_for_shell();
    return NEXT(popen)(command, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
