/* Searches the words of a command, spawns it, and relays signals to it. */
#include "pgo/driver/command.h"

#include "util/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t running_pid;
static volatile sig_atomic_t ending_signal;

GPtrArray *command_new(char *const *words)
{
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    for (; words && *words; words++)
        command_add(command, *words);
    return command;
}

void command_add(GPtrArray *command, const char *word)
{
    g_ptr_array_add(command, g_strdup(word));
}

static int find_with(const GPtrArray *command, GEqualFunc is_it, const char *word)
{
    guint index;
    return g_ptr_array_find_with_equal_func((GPtrArray *)command, word, is_it, &index) ? (int)index
                                                                                       : -1;
}

int command_find(const GPtrArray *command, const char *word)
{
    return find_with(command, g_str_equal, word);
}

int command_find_prefix(const GPtrArray *command, const char *prefix)
{
    return find_with(command, (GEqualFunc)g_str_has_prefix, prefix);
}

const char *command_value(const GPtrArray *command, const char *option)
{
    guint next = (guint)(command_find(command, option) + 1);
    return next && next < command->len ? command->pdata[next] : NULL;
}

void command_set_value(GPtrArray *command, const char *option, const char *value)
{
    if (!command_value(command, option))
        return;
    void **word = &command->pdata[command_find(command, option) + 1];
    g_free(*word);
    *word = g_strdup(value);
}

void command_remove(GPtrArray *command, const char *option, guint value_count)
{
    for (int at; (at = command_find(command, option)) >= 0;)
        g_ptr_array_remove_range(command, (guint)at,
                                 MIN(1 + value_count, command->len - (guint)at));
}

static void relay(int signal)
{
    ending_signal = signal;
    if (running_pid)
        kill(running_pid, signal);
}

void commands_relay_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        if (signal(signals[i], relay) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

void commands_end_by_signal(void)
{
    if (!ending_signal)
        return;
    signal(ending_signal, SIG_DFL);
    raise(ending_signal);
}

int command_run(const GPtrArray *command, const char *log, GError **error)
{
    if (ending_signal)
        return 128 + ending_signal;
    g_autofree char **words = g_new0(char *, command->len + 1);
    memcpy(words, command->pdata, command->len * sizeof *words);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (log) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                         0600);
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    }
    pid_t pid;
    int failure = posix_spawnp(&pid, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return !fail(error, "cannot run %s: %s", words[0], g_strerror(failure));
    running_pid = pid;
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    running_pid = 0;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
