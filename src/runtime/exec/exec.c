/* Hooks of the exec family and of posix_spawn. */
#include "runtime/exec/follow.h"
#include "runtime/exports.h"
#include "runtime/linkage.h"
#include "runtime/runtime.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

DECLARE_NEXT(execve);
DECLARE_NEXT(execvpe);
DECLARE_NEXT(execveat);
DECLARE_NEXT(fexecve);
DECLARE_NEXT(posix_spawn);
DECLARE_NEXT(posix_spawnp);

/* Otherwise each child of a shell would fault in the C library's tables to look it up. */
static void look_up_before_fork(RuntimeThread *thread)
{
    (void)thread, (void)NEXT(execve);
}

RUNTIME_SOURCE(.spawning = look_up_before_fork);

static int run_exec(const ProgramStart *start, char *const *arguments, char *const *variables)
{
    (start->searches ? NEXT(execvpe) : NEXT(execve))(start->path, arguments, variables);
    return errno;
}

static int run_execveat(const ProgramStart *start, char *const *arguments, char *const *variables)
{
    NEXT(execveat)(start->folder_fd, start->path, arguments, variables, start->flags);
    return errno;
}

static int run_fexecve(const ProgramStart *start, char *const *arguments, char *const *variables)
{
    NEXT(fexecve)(start->folder_fd, arguments, start->variables ? variables : NULL);
    return errno;
}

static int run_spawn(const ProgramStart *start, char *const *arguments, char *const *variables)
{
    __typeof__(&posix_spawn) spawn = start->function;
    return spawn(start->pid, start->path, start->actions, start->attributes, arguments, variables);
}

static int exec(const char *path, bool searches, char *const *arguments, char *const *variables)
{
    follow_program(&(ProgramStart){run_exec, NULL, AT_FDCWD, path, searches, arguments, variables});
    return -1;
}

static int exec_list(const char *path, bool searches, const char *first, va_list rest,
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
    return exec(path, searches, arguments, has_variables ? va_arg(rest, char **) : environ);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
RUNTIME_EXPORT int execve(const char *path, char *const arguments[], char *const variables[])
{
    return exec(path, false, arguments, variables);
}

RUNTIME_EXPORT int execv(const char *path, char *const arguments[])
{
    return exec(path, false, arguments, environ);
}

RUNTIME_EXPORT int execvpe(const char *name, char *const arguments[], char *const variables[])
{
    return exec(name, true, arguments, variables);
}

RUNTIME_EXPORT int execvp(const char *name, char *const arguments[])
{
    return exec(name, true, arguments, environ);
}

#define LIST_HOOK(name, searches, has_variables)                            \
    RUNTIME_EXPORT int name(const char *path, const char *first, ...)       \
    {                                                                       \
        va_list rest;                                                       \
        va_start(rest, first);                                              \
        int result = exec_list(path, searches, first, rest, has_variables); \
        va_end(rest);                                                       \
        return result;                                                      \
    }
LIST_HOOK(execl, false, false)
LIST_HOOK(execle, false, true)
LIST_HOOK(execlp, true, false)

RUNTIME_EXPORT int execveat(int folder_fd, const char *path, char *const arguments[],
                            char *const variables[], int flags)
{
    follow_program(
        &(ProgramStart){run_execveat, NULL, folder_fd, path, false, arguments, variables, flags});
    return -1;
}

RUNTIME_EXPORT int fexecve(int fd, char *const arguments[], char *const variables[])
{
    follow_program(
        &(ProgramStart){run_fexecve, NULL, fd, "", false, arguments, variables, AT_EMPTY_PATH});
    return -1;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPAWN_HOOK(name, next, searches)                                                        \
    RUNTIME_EXPORT __typeof__(posix_spawn) name;                                                \
    int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,           \
             const posix_spawnattr_t *attributes, char *const arguments[],                      \
             char *const variables[])                                                           \
    {                                                                                           \
        return follow_program(&(ProgramStart){run_spawn, next_address(&(next)), AT_FDCWD, path, \
                                              searches, arguments, variables, 0, true, pid,     \
                                              actions, attributes});                            \
    }
// NOLINTEND(bugprone-macro-parentheses)
SPAWN_HOOK(posix_spawn, next_posix_spawn, false)
SPAWN_HOOK(posix_spawnp, next_posix_spawnp, true)

/* From glibc 2.39. They differ only in what they give back through the first argument. */
static NextFunction next_pidfd_spawn = {NULL, "pidfd_spawn"};
static NextFunction next_pidfd_spawnp = {NULL, "pidfd_spawnp"};
SPAWN_HOOK(pidfd_spawn, next_pidfd_spawn, false)
SPAWN_HOOK(pidfd_spawnp, next_pidfd_spawnp, true)

static __attribute__((constructor)) void hide_what_libc_lacks(void)
{
    static const char *const names[] = {"pidfd_spawn", "pidfd_spawnp"};
    if (exports_are_in_front() && !next_address(&next_pidfd_spawn))
        linkage_withdraw(names, sizeof names / sizeof *names);
}

/* Programs that were linked before glibc 2.15 have versions that give a file with no #! to sh. */
#if defined(__x86_64__)
static NextFunction old_spawn = {NULL, "posix_spawn", "GLIBC_2.2.5"};
static NextFunction old_spawnp = {NULL, "posix_spawnp", "GLIBC_2.2.5"};
SPAWN_HOOK(old_posix_spawn, old_spawn, false)
SPAWN_HOOK(old_posix_spawnp, old_spawnp, true)
SYMBOL_VERSION(old_posix_spawn, "posix_spawn@GLIBC_2.2.5");
SYMBOL_VERSION(old_posix_spawnp, "posix_spawnp@GLIBC_2.2.5");
SYMBOL_VERSION(posix_spawn, "posix_spawn@@GLIBC_2.15");
SYMBOL_VERSION(posix_spawnp, "posix_spawnp@@GLIBC_2.15");
#endif

int follow_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const *arguments)
{
    /* The C library's own calls pass by whatever stands in front of its posix_spawn. */
    void *spawn = exports_find(libc_object(), "posix_spawn", NULL);
    return follow_program(&(ProgramStart){run_spawn, spawn, AT_FDCWD, path, false, arguments,
                                          environ, 0, true, pid, actions, attributes});
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
