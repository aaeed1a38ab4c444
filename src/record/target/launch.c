/* Fork and exec, and what the recorder changes for itself beforehand. */
#include "record/target/launch.h"

#include "util/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* If one of these were closed, the recorder's own files would take its number. */
static void fill_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

bool launch_prepare(Launch *launch, const RecordOptions *options, GError **error)
{
    fill_standard_descriptors();
    /* The recorder holds a descriptor for each image, and two for each processor. */
    getrlimit(RLIMIT_NOFILE, &launch->file_limit);
    rlim_t most = launch->file_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    /* Orphans become the recorder's children, which it may read under Yama and can account for. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    JobOptions job_options = {.has_child = options->target.command,
                              .toggle_signal = options->toggle_signal,
                              .dump_signal = options->dump_signal};
    return job_open(&launch->job, job_options, error);
}

void launch_close(Launch *launch, int *wait_status)
{
    job_tend(&launch->job);
    if (launch->job.is_interrupted)
        *wait_status = W_EXITCODE(0, SIGINT);
    job_close(&launch->job);
    orphans_clear(&launch->orphans);
}

/* With these, a service manager says which process its sockets and its watchdog are for. */
static void pass_on_own_pid(char **environment)
{
    static const char *const names[] = {"LISTEN_PID=", "WATCHDOG_PID=", "SYSTEMD_EXEC_PID="};
    static char texts[G_N_ELEMENTS(names)][32];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        snprintf(texts[i], sizeof texts[i], "%s%d", names[i], getppid());
        char **entry = environment;
        while (*entry && strcmp(*entry, texts[i]) != 0)
            entry++;
        snprintf(texts[i], sizeof texts[i], "%s%d", names[i], getpid());
        *entry = *entry ? texts[i] : NULL;
    }
}

static G_NORETURN void execute(const Launch *launch, char **command, char **environment,
                               int report_fd)
{
    setrlimit(RLIMIT_NOFILE, &launch->file_limit);
    pass_on_own_pid(environment);
    execvpe(command[0], command, environment);
    int exec_error = errno;
    _exit(write(report_fd, &exec_error, sizeof exec_error) < 0 ? 125 : 127);
}

/* Otherwise a pipe that the program closes would stay open until the recorder exits. */
static void release_inherited_descriptors(void)
{
    int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; null_fd >= 0 && folder && (name = g_dir_read_name(folder));) {
        int fd = (int)strtol(name, NULL, 10);
        if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            dup3(null_fd, fd, O_CLOEXEC);
    }
    if (null_fd >= 0)
        close(null_fd);
}

static bool fail_to_execute(const char *program, int exec_error, GError **error)
{
    if (exec_error != ENOENT)
        return fail_as(error, FAILURE_NOT_EXECUTABLE, "cannot run %s: %s", program,
                       g_strerror(exec_error));
    const char *cause = "command not found";
    if (strchr(program, '/'))
        cause = access(program, F_OK) == 0 ? "its interpreter was not found" : g_strerror(ENOENT);
    else if (g_file_test(program, G_FILE_TEST_IS_REGULAR))
        cause = "command not found; put ./ before a program in this folder";
    return fail_as(error, FAILURE_NOT_FOUND, "cannot run %s: %s", program, cause);
}

/* The child can be stopped before it gets to exec, and the job must then stop too. */
static void wait_for_exec(Launch *launch, int report_fd)
{
    struct pollfd fds[] = {{report_fd, POLLIN}, {launch->job.fd, POLLIN}};
    while (poll(fds, G_N_ELEMENTS(fds), -1) < 0 || !fds[0].revents)
        job_tend(&launch->job);
    /* Whatever news that brought is for the recorder's loop, which this wakes. */
    kill(getpid(), SIGCHLD);
}

bool launch_start(Launch *launch, char **command, char **environment, GError **error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return fail(error, "cannot start %s: %s", command[0], g_strerror(errno));
    pid_t pid = job_fork(&launch->job);
    if (pid == 0)
        execute(launch, command, environment, report[1]);
    int start_error = errno;
    close(report[1]);
    wait_for_exec(launch, report[0]);
    bool exec_failed = read(report[0], &start_error, sizeof start_error) == sizeof start_error;
    close(report[0]);
    if (pid < 0)
        return fail(error, "cannot start %s: %s", command[0], g_strerror(start_error));
    if (exec_failed) {
        job_end(&launch->job);
        waitpid(pid, NULL, 0);
        return fail_to_execute(command[0], start_error, error);
    }
    release_inherited_descriptors();
    return true;
}

SignalNews launch_relay_signals(Launch *launch)
{
    job_tend(&launch->job);
    SignalNews news = job_take_news(&launch->job);
    if (news.child_changed)
        orphans_look(&launch->orphans, launch->job.child, true);
    return news;
}
