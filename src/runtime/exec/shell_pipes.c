/* Hooks of popen, and of pclose and fclose, either of which waits for the shell. */
#include "runtime/exec/shell.h"
#include "runtime/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

/* A process that has more open at once gets the others from the C library. */
enum { MAX_PIPES = 4096 };

typedef struct ShellPipe {
    FILE *stream; /* NULL if the slot is free */
    int fd;
    pid_t pid;
} ShellPipe;

typedef struct PipeMode {
    bool reads;
    bool writes;
    bool closes_on_exec;
} PipeMode;

/* Changed under shell_lock. fclose searches them without it. */
static ShellPipe pipes[MAX_PIPES];
static size_t slots_used;

DECLARE_NEXT(popen);
DECLARE_NEXT(pclose);
DECLARE_NEXT(fclose);
DECLARE_NEXT(pipe2);
DECLARE_NEXT(close);
DECLARE_NEXT(fcntl);

static ShellPipe *find_pipe(const FILE *stream)
{
    size_t count = __atomic_load_n(&slots_used, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < count; i++)
        if (__atomic_load_n(&pipes[i].stream, __ATOMIC_RELAXED) == stream)
            return &pipes[i];
    return NULL;
}

static ShellPipe *find_free_slot(void)
{
    ShellPipe *slot = find_pipe(NULL);
    return slot || slots_used == MAX_PIPES
               ? slot
               : &pipes[__atomic_fetch_add(&slots_used, 1, __ATOMIC_RELEASE)];
}

/* The shell gets its end as `target_fd`, and none of the pipes to other shells. */
static int spawn_on_pipe(pid_t *pid, const char *command, int shell_fd, int target_fd)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, shell_fd, target_fd);
    for (size_t i = 0; !error && i < slots_used; i++)
        if (pipes[i].stream && pipes[i].fd != target_fd)
            error = posix_spawn_file_actions_addclose(&actions, pipes[i].fd);
    error = error ? error : shell_spawn(pid, command, &actions, NULL);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static FILE *open_pipe(ShellPipe *slot, const char *command, PipeMode mode)
{
    int ends[2];
    if (NEXT(pipe2)(ends, O_CLOEXEC) != 0)
        return NULL;
    int own_fd = ends[mode.writes];
    int shell_fd = ends[mode.reads];
    FILE *stream = fdopen(own_fd, mode.reads ? "r" : "w");
    int error = stream ? spawn_on_pipe(&slot->pid, command, shell_fd,
                                       mode.reads ? STDOUT_FILENO : STDIN_FILENO)
                       : errno;
    NEXT(close)(shell_fd);
    if (error) {
        (void)(stream ? NEXT(fclose)(stream) : NEXT(close)(own_fd));
        errno = error;
        return NULL;
    }
    if (!mode.closes_on_exec)
        NEXT(fcntl)(own_fd, F_SETFD, 0);
    slot->fd = own_fd;
    __atomic_store_n(&slot->stream, stream, __ATOMIC_RELAXED);
    return stream;
}

/* Returns the shell's status, unless that is 0 and the last write failed. */
static int close_pipe(ShellPipe *slot)
{
    FILE *stream = slot->stream;
    pid_t pid = slot->pid;
    /* This may block, so it comes first; until the slot is free, no new shell gets the pipe. */
    int write_result = __fpending(stream) ? fflush(stream) : 0;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    shell_lock();
    __atomic_store_n(&slot->stream, NULL, __ATOMIC_RELAXED);
    __fpurge(stream);
    int close_result = NEXT(fclose)(stream);
    shell_unlock();
    int status = close_result ? -1 : shell_wait(pid);
    pthread_setcancelstate(cancel_state, NULL);
    return status ? status : write_result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT FILE *popen(const char *command, const char *letters)
{
    runtime_settings();
    PipeMode mode = {strchr(letters, 'r'), strchr(letters, 'w'), strchr(letters, 'e')};
    if (!runtime_process || mode.reads == mode.writes || letters[strspn(letters, "rwe")])
        return NEXT(popen)(command, letters);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    shell_lock();
    ShellPipe *slot = find_free_slot();
    FILE *stream = slot ? open_pipe(slot, command, mode) : NEXT(popen)(command, letters);
    shell_unlock();
    pthread_setcancelstate(cancel_state, NULL);
    return stream;
}

RUNTIME_EXPORT int pclose(FILE *stream)
{
    ShellPipe *slot = stream ? find_pipe(stream) : NULL;
    return slot ? close_pipe(slot) : NEXT(pclose)(stream);
}

RUNTIME_EXPORT int fclose(FILE *stream)
{
    ShellPipe *slot = stream ? find_pipe(stream) : NULL;
    return slot ? close_pipe(slot) : NEXT(fclose)(stream);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
