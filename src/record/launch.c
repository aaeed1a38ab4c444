/* Fork, exec and the relay of signals. */
#include "record/launch.h"

#include "format/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* If one of these were closed, the recorder's own files would take its number. */
static void fill_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

bool launch_prepare(Launch *launch, int toggle_signal, int dump_signal, GError **error)
{
    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    *launch = (Launch){.toggle_signal = toggle_signal, .dump_signal = dump_signal};
    fill_standard_descriptors();
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaddset(&signals, handled[i]);
    if (toggle_signal)
        sigaddset(&signals, toggle_signal);
    if (dump_signal)
        sigaddset(&signals, dump_signal);
    launch->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (launch->signal_fd < 0)
        return fail(error, "cannot wait for signals: %s", g_strerror(errno));
    /* With these blocked, a write that fails returns an error. */
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &signals, &launch->signal_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &launch->child_action);

    /* The recorder holds a descriptor for each image, and two for each processor. */
    getrlimit(RLIMIT_NOFILE, &launch->file_limit);
    rlim_t most = launch->file_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    /* Orphans become the recorder's children, which it may read under Yama and can account for. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return true;
}

void launch_close(Launch *launch)
{
    if (launch->signal_fd >= 0)
        close(launch->signal_fd);
}

static G_NORETURN void execute(const Launch *launch, char **command, char **environment,
                               int report_fd)
{
    setrlimit(RLIMIT_NOFILE, &launch->file_limit);
    sigaction(SIGCHLD, &launch->child_action, NULL);
    sigprocmask(SIG_SETMASK, &launch->signal_mask, NULL);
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

bool launch_start(Launch *launch, char **command, char **environment, GError **error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return fail(error, "cannot start %s: %s", command[0], g_strerror(errno));
    pid_t pid = fork();
    if (pid == 0)
        execute(launch, command, environment, report[1]);
    int start_error = errno;
    close(report[1]);
    bool exec_failed = read(report[0], &start_error, sizeof start_error) == sizeof start_error;
    close(report[0]);
    if (pid < 0)
        return fail(error, "cannot start %s: %s", command[0], g_strerror(start_error));
    if (exec_failed) {
        waitpid(pid, NULL, 0);
        return fail_to_execute(command[0], start_error, error);
    }
    launch->pid = pid;
    launch->has_started = true;
    release_inherited_descriptors();
    return true;
}

static bool missed_the_program(const Launch *launch, const struct signalfd_siginfo *signal)
{
    /* The terminal signals the whole foreground group, but a hang-up only the session's leader. */
    if (signal->ssi_code == SI_KERNEL)
        return signal->ssi_signo == SIGHUP && getsid(0) == getpid();
    return (pid_t)signal->ssi_pid != launch->pid;
}

SignalNews launch_relay_signals(const Launch *launch)
{
    SignalNews news = {0};
    struct signalfd_siginfo signal;
    while (read(launch->signal_fd, &signal, sizeof signal) == sizeof signal) {
        int number = (int)signal.ssi_signo;
        if (number == launch->toggle_signal) {
            news.is_toggled = !news.is_toggled;
            continue;
        }
        if (number == launch->dump_signal) {
            news.asks_for_dump = true;
            continue;
        }
        news.child_changed |= number == SIGCHLD;
        news.asked_to_stop |= number == SIGINT || number == SIGTERM ||
                              (!launch->has_started && (number == SIGHUP || number == SIGQUIT));
        if (number != SIGCHLD && launch->pid && missed_the_program(launch, &signal))
            kill(launch->pid, number);
    }
    return news;
}
