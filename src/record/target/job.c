/* Gathers signals from the recorder and its witnesses, and follows the child's group and stops. */
#include "record/target/job.h"

#include "base/clock.h"
#include "record/session/task_files.h"
#include "util/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define BUSY_LOOK_NS (5 * NS_PER_MS)
#define IDLE_LOOK_NS (50 * NS_PER_MS)
/* Time for the recorder to see the program's threads stopped, and to sit out a brief stop. */
#define STOP_DELAY_NS (40 * NS_PER_MS)

static bool listen_to(const Job *job, int fd)
{
    return epoll_ctl(job->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN}) == 0;
}

bool job_open(Job *job, JobOptions options, GError **error)
{
    *job = (Job){options, .fd = -1, .timer_fd = -1, .groups = job_groups_open()};
    job->relay.groups = &job->groups;
    if (!signal_inbox_open(&job->inbox, error))
        return false;
    if (options.has_child)
        witness_start(&job->in_job, job->groups.leads_job ? &job->apart : NULL, &job->inbox);
    job->fd = epoll_create1(EPOLL_CLOEXEC);
    job->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (job->fd < 0 || job->timer_fd < 0 || !listen_to(job, job->timer_fd) ||
        !listen_to(job, job->inbox.fd) || (job->in_job.pid && !listen_to(job, job->in_job.fd)) ||
        (job->apart.pid && !listen_to(job, job->apart.fd)))
        return fail(error, "cannot wait for signals: %s", g_strerror(errno));
    return true;
}

static void dismiss_witnesses(Job *job)
{
    witness_dismiss(&job->apart);
    witness_dismiss(&job->in_job);
}

void job_close(Job *job)
{
    relay_flush(&job->relay);
    dismiss_witnesses(job);
    job_groups_close(&job->groups);
    signal_inbox_close(&job->inbox);
    if (job->timer_fd >= 0)
        close(job->timer_fd);
    if (job->fd >= 0)
        close(job->fd);
}

static bool stop_self(const Job *job, int number)
{
    if (job->options.on_stop)
        job->options.on_stop(job->options.context, true);
    bool has_stopped = signal_inbox_stop_process(number);
    if (job->options.on_stop)
        job->options.on_stop(job->options.context, false);
    return has_stopped;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static bool is_own_doing(const Job *job, const SentSignal *signal)
{
    if (signal->code > SI_USER)
        return signal->number == SIGCHLD || signal->number == SIGXCPU;
    return signal->sender == getpid() || (signal->sender && signal->sender == job->in_job.pid);
}

static void note_news(Job *job, const SentSignal *signal)
{
    int number = signal->number;
    SignalNews *news = &job->news;
    if (number == job->options.toggle_signal) {
        news->is_toggled = !news->is_toggled;
    } else if (number == job->options.dump_signal) {
        news->asks_for_dump = true;
    } else if (!is_ignored(number) || (signal->code != SI_KERNEL && number != SIGHUP)) {
        /* nohup and a script's `&` shield kymo from the terminal, but `kill -INT` is meant. */
        news->asked_to_stop |= number == SIGINT || number == SIGTERM;
        news->asked_to_leave |= number == SIGHUP || number == SIGQUIT;
    }
}

/* Whether a child runs, or has yet to be started. */
static bool expects_child(const Job *job)
{
    return job->options.has_child && (job->child || !job->relay.program);
}

static void take(Job *job, const SentSignal *signal, SeenBy seen_by)
{
    int number = signal->number;
    job->news.has_signal = true;
    job->news.child_changed |= number == SIGCHLD;
    if (is_own_doing(job, signal))
        return;
    if (seen_by == SEEN_BY_RECORDER)
        note_news(job, signal);
    if (seen_by == SEEN_APART && number == SIGTSTP && signal->code == SI_KERNEL &&
        job->groups.leads_session)
        job->resume_time = clock_now_ns() + STOP_DELAY_NS;
    if (number == job->options.toggle_signal || number == job->options.dump_signal)
        return;
    if (expects_child(job))
        relay_hold(&job->relay, signal, seen_by, clock_now_ns());
    else if (is_stop_signal(number) && !is_ignored(number))
        stop_self(job, number);
    else if (number == SIGINT && signal->code == SI_KERNEL && !is_ignored(number))
        job->is_interrupted = job->options.has_child;
}

static void take_reports(Job *job, Witness *witness, SeenBy seen_by, bool waits)
{
    g_autoptr(GArray) signals = g_array_new(false, false, sizeof(SentSignal));
    witness_collect(witness, waits, signals);
    for (guint i = 0; i < signals->len; i++)
        take(job, &g_array_index(signals, SentSignal, i), seen_by);
}

/* The recorder's own come last, so that it has every signal to its group that a witness has. */
static void gather(Job *job, bool waits)
{
    take_reports(job, &job->in_job, SEEN_IN_JOB, waits);
    take_reports(job, &job->apart, SEEN_APART, waits);
    for (SentSignal signal; signal_inbox_take(&job->inbox, &signal);)
        take(job, &signal, SEEN_BY_RECORDER);
}

static void split(Job *job)
{
    job_groups_split(&job->groups, job->child);
    setpgid(job->apart.pid, job->child);
}

static void look_again_in(const Job *job, uint64_t delay_ns)
{
    timerfd_settime(job->timer_fd, 0, &(struct itimerspec){.it_value.tv_nsec = (long)delay_ns},
                    NULL);
}

static void adopt(Job *job, pid_t child)
{
    job->child = child;
    gather(job, false);
    if (!g_queue_is_empty(&job->relay.held))
        gather(job, true);
    relay_begin(&job->relay, child);
    witness_introduce(&job->in_job, child);
    witness_introduce(&job->apart, child);
    if (job->apart.pid && !job->options.keeps_group && job_groups_should_split(&job->groups) &&
        setpgid(child, child) == 0) {
        split(job);
        job->groups.terminal_to = child;
        job_groups_tend_terminal(&job->groups);
    }
    look_again_in(job, BUSY_LOOK_NS);
}

pid_t job_fork(Job *job)
{
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0)
        return -1;
    pid_t pid = fork();
    if (pid > 0)
        adopt(job, pid);
    close(gate[1]);
    if (pid == 0) {
        (void)!read(gate[0], &(char){0}, 1);
        signal_inbox_restore(&job->inbox);
    }
    close(gate[0]);
    return pid;
}

/* Returns the signal that has stopped the child, or 0. A stop that has been followed counts again if
 * the child is still in it, as when a stop signal has cancelled the SIGCONT that woke the recorder. */
static int child_stop_signal(const Job *job, bool takes)
{
    siginfo_t change = {0};
    waitid(P_PID, (id_t)job->child, &change, WSTOPPED | WNOHANG | (takes ? 0 : WNOWAIT));
    return change.si_pid && change.si_code == CLD_STOPPED ? change.si_status : job->taken_stop;
}

/* A child that would have led the job, and makes itself a leader, would have stayed in the job.
 * Returns whether that may yet happen. */
static bool follow_group(Job *job)
{
    if (!job->apart.pid || job_groups_are_split(&job->groups))
        return false;
    if (getpgid(job->child) != job->child)
        return true;
    split(job);
    /* What the terminal stopped before the witness joined will try again, and be seen. */
    int number = child_stop_signal(job, false);
    if (job_groups_foreground(&job->groups) == job->groups.job && number != SIGSTOP &&
        number != SIGTSTP)
        kill(-job->child, SIGCONT);
    return false;
}

/* The kernel drops stop signals for an orphaned job, but the child's own group is never orphaned.
 * One that wants a terminal that it can never have is hung up, as a stopped orphan is. */
static void undo_stop(Job *job, int number)
{
    JobGroups *groups = &job->groups;
    if (number != SIGTSTP && job_groups_foreground(groups) >= 0 &&
        !job_groups_give_terminal(groups, groups->program))
        kill(-groups->program, SIGHUP);
    kill(-groups->program, SIGCONT);
}

static bool must_run_on(const Job *job)
{
    return job->options.has_work && job->options.has_work(job->options.context) &&
           !job_groups_are_under_shell(&job->groups);
}

static void follow_stop(Job *job)
{
    uint64_t time = clock_now_ns();
    if (job->resume_time && time >= job->resume_time) {
        job->resume_time = 0;
        undo_stop(job, SIGTSTP);
    }
    if (job->taken_stop && process_state(job->child) != 'T')
        job->taken_stop = 0;
    if (!child_stop_signal(job, false))
        job->stop_time = 0;
    else if (!job->stop_time)
        job->stop_time = time;
    if (!job->stop_time || time < job->stop_time + STOP_DELAY_NS)
        return;
    /* The rest of the job may be owed the same signal, and the child may be owed SIGCONT. */
    gather(job, true);
    if (relay_holds(&job->relay, SIGCONT))
        return;
    relay_flush(&job->relay);
    job->stop_time = 0;
    if (process_state(job->child) != 'T')
        job->taken_stop = 0;
    /* In an orphaned job only SIGSTOP holds, so any other stop is undone below. */
    bool is_dropped = job->groups.leads_session && child_stop_signal(job, false) != SIGSTOP;
    if (!is_dropped && must_run_on(job)) {
        job->stop_time = time;
        return;
    }
    /* It looks first, since a stop by the ptrace sampler would be taken too. */
    int number = child_stop_signal(job, false) ? child_stop_signal(job, true) : 0;
    if (!number)
        return;
    witness_watch(&job->in_job, true);
    bool has_stopped = stop_self(job, number);
    witness_watch(&job->in_job, false);
    job->taken_stop = has_stopped ? number : 0;
    job->stop_time = has_stopped ? clock_now_ns() : 0;
    if (!has_stopped && number != SIGSTOP && job_groups_are_split(&job->groups))
        undo_stop(job, number);
}

void job_tend(Job *job)
{
    gather(job, false);
    if (!job->child)
        return;
    witness_revive(&job->in_job);
    witness_revive(&job->apart);
    bool may_change = follow_group(job);
    may_change |= job_groups_tend_terminal(&job->groups);
    if (relay_is_due(&job->relay, clock_now_ns()))
        gather(job, true);
    relay_pass_on(&job->relay);
    follow_stop(job);
    if (job->stop_time || job->resume_time || !g_queue_is_empty(&job->relay.held))
        look_again_in(job, BUSY_LOOK_NS);
    else
        look_again_in(job, may_change ? IDLE_LOOK_NS : 0);
}

SignalNews job_take_news(Job *job)
{
    SignalNews news = job->news;
    job->news = (SignalNews){0};
    return news;
}

void job_end(Job *job)
{
    job_groups_give_terminal(&job->groups, job->groups.job);
    /* Only the halves of a split job, and the parent, can still be owed a signal. */
    gather(job, false);
    if (job_groups_are_split(&job->groups) || !g_queue_is_empty(&job->relay.held))
        gather(job, true);
    relay_flush(&job->relay);
    dismiss_witnesses(job);
    job->groups.terminal_to = job->groups.job;
    job->child = 0;
    look_again_in(job, 0);
}
