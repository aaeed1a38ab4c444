/* Starts the recorder as a child, and keeps its program off the terminal that `watch` draws on. */
#include "cli/record/watch_recorder.h"

#include "cli/core/child_status.h"
#include "cli/core/verb.h"
#include "util/failure.h"
#include "util/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TAIL_BYTES = 2048 };

static GStrv spell_command(const char *program, const char *path, const char *options,
                           char **target, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) failure = NULL;
    if (options && !g_shell_parse_argv(options, NULL, &words, &failure)) {
        fail_as(error, FAILURE_MISUSE, "--record: %s", failure->message);
        return NULL;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *const *const parts[] = {
        (const char *[]){program, "record", "-q", NULL}, (const char *const *)words,
        (const char *[]){"-o", path, NULL}, (const char *const *)target};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        for (const char *const *word = parts[i]; word && *word; word++)
            g_strv_builder_add(builder, *word);
    for (char **word = words; word && *word; word++) {
        if (g_regex_match_simple("^--(last|rotate)(=|$)", *word, 0, 0)) {
            fail_as(error, FAILURE_MISUSE, "%s makes no one growing file to watch", *word);
            return NULL;
        }
    }
    return g_strv_builder_end(builder);
}

static bool open_output(WatchedRun *run, GError **error)
{
    run->output_fd = scratch_open_fd();
    return run->output_fd >= 0 || fail_scratch(error, errno);
}

/* posix_spawn and g_spawn would each change which signals the program ignores. */
static G_NORETURN void execute(const WatchedRun *run, char **words)
{
    for (int fd = 0; run->output_fd >= 0 && fd <= STDERR_FILENO; fd++)
        if (isatty(fd))
            dup2(fd ? run->output_fd : open("/dev/null", O_RDONLY | O_CLOEXEC), fd);
    execv(words[0], words);
    perror(words[0]);
    _exit(STATUS_KYMO_FAILED);
}

bool watched_run_start(WatchedRun *run, Job *job, const char *path, const char *options,
                       char **target, GError **error)
{
    *run = (WatchedRun){job, .output_fd = -1};
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    g_auto(GStrv) words = program ? spell_command(program, path, options, target, error) : NULL;
    if (!words || (job->options.keeps_group && !open_output(run, error)))
        return false;
    pid_t pid = job_fork(job);
    if (pid == 0)
        execute(run, words);
    return pid > 0 || fail(error, "cannot start the recorder: %s", g_strerror(errno));
}

static bool has_ended(pid_t pid)
{
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)pid, &change, WEXITED | WNOHANG | WNOWAIT) != 0 || change.si_pid;
}

void watched_run_reap(WatchedRun *run, bool waits)
{
    pid_t pid = run->job ? run->job->child : 0;
    if (!pid)
        return;
    while (!has_ended(pid)) {
        if (!waits)
            return;
        poll(&(struct pollfd){run->job->fd, POLLIN}, 1, -1);
        job_tend(run->job);
    }
    job_end(run->job);
    int status = 0;
    waitpid(pid, &status, 0);
    run->exit_status = status_of_child(status);
}

char *watched_run_tail(const WatchedRun *run)
{
    char *text = g_malloc0(TAIL_BYTES + 1);
    struct stat status;
    if (fstat(run->output_fd, &status) != 0 ||
        pread(run->output_fd, text, TAIL_BYTES, MAX(status.st_size - TAIL_BYTES, 0)) < 0)
        *text = '\0';
    return text;
}

void watched_run_release_output(WatchedRun *run)
{
    if (run->output_fd < 0)
        return;
    char bytes[BUFSIZ];
    ssize_t got;
    for (off_t done = 0; (got = pread(run->output_fd, bytes, sizeof bytes, done)) > 0; done += got)
        fwrite(bytes, 1, (size_t)got, stdout);
    close(run->output_fd);
    run->output_fd = -1;
}
