/* The recorder's loop. */
#include "record/follower.h"

#include "base/clock.h"
#include "record/session/machine.h"
#include "record/session/running.h"
#include "record/session/task_files.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIN_DRAIN_DELAY_NS (500 * NS_PER_US) /* a burst of forks is taken in batches */
/* In a storm of processes, waking for each one's news would cost more than they do. It begins when
 * they start closer together than the gap, and have got so far ahead of that pace. */
#define STORM_GAP_NS (2 * NS_PER_MS)
#define STORM_LEAD_NS (40 * NS_PER_MS)
#define STORM_DRAIN_DELAY_NS (4 * NS_PER_MS)
#define FIRST_CHECK_NS (5 * NS_PER_MS)
#define LOOK_AT_TARGET_NS (50 * NS_PER_MS)
#define BRIEF_RUN_NS (100 * NS_PER_MS)
#define FLUSH_NAMING_WAIT_NS (2 * NS_PER_MS)

enum { CHECK_REST_FACTOR = 200, RESTS_PER_CHECK = 4, COUNT_REST_FACTOR = 500 };
enum { FD_SIGNALS, FD_ATTACHED, FD_SOURCES, FD_COUNT };

static bool is_in_storm(Follower *follower)
{
    uint64_t time = follower->drain_time;
    unsigned count = tasks_seen_count(follower->session.tasks);
    uint64_t end = MAX(follower->storm_end, time) + (count - follower->seen_count) * STORM_GAP_NS;
    follower->storm_end = MIN(end, time + 2 * STORM_LEAD_NS);
    follower->seen_count = count;
    return follower->storm_end > time + STORM_LEAD_NS;
}

static void drain(Follower *follower)
{
    Session *session = &follower->session;
    follower->drain_time = clock_now_ns();
    session->is_in_storm = is_in_storm(follower);
    session->drain_delay_ns = session->is_in_storm ? STORM_DRAIN_DELAY_NS : IDLE_DRAIN_DELAY_NS;
    source_set_drain(&follower->sources, follower->drain_time);
}

static void check_processes(Follower *follower)
{
    Session *session = &follower->session;
    uint64_t check_start = clock_now_ns();
    g_autoptr(GList) processes = tasks_processes(session->tasks);
    for (GList *link = processes; link; link = link->next)
        ledger_check_process(session->ledger, link->data, follower->drain_time);
    for (GList *link = processes; link && clock_now_ns() < check_start + NS_PER_MS;
         link = link->next)
        tasks_refresh_title(session->tasks, link->data, follower->drain_time);
    uint64_t rest_ns = session_rest_ns(session, follower->drain_time) - ALERT_DRAIN_DELAY_NS;
    follower->check_time =
        follower->drain_time + MAX(FIRST_CHECK_NS + rest_ns * RESTS_PER_CHECK,
                                   (clock_now_ns() - check_start) * CHECK_REST_FACTOR);
}

bool follower_is_brief(const Follower *follower)
{
    return follower->drain_time < follower->start_time + BRIEF_RUN_NS;
}

Moment follower_moment(const Follower *follower)
{
    return (Moment){follower->drain_time, control_on_ns(&follower->control, follower->drain_time)};
}

static bool is_series_due(Follower *follower)
{
    if (!follower->series)
        return false;
    if (follower->session.asks_dump)
        series_ask_for_dump(follower->series);
    follower->session.asks_dump = false;
    return series_is_due(follower->series, follower_moment(follower));
}

static void tend_series(Follower *follower, bool has_flushed)
{
    if (has_flushed)
        series_move_to(follower->series, follower_moment(follower));
    session_drain_within(&follower->session, series_work(follower->series));
    follower->session.has_forgotten = series_has_forgotten(follower->series);
}

/* For just after a flush. Only a series can do without stacks that it has written. */
static void forget_stacks(Follower *follower)
{
    StackWriter *stacks = resolver_stack_writer(follower->session.resolver);
    if (!stack_writer_begin_epoch(stacks, follower->drain_time))
        return;
    stack_writer_lease(stacks, true);
    source_set_renew_stacks(&follower->sources, stacks);
    stack_writer_lease(stacks, false);
    stack_writer_sweep(stacks, series_horizon(follower->series) - LATE_ROW_MARGIN_NS);
}

/* It is read all along, since a process that has ended no longer tells. */
static void count_running_target(Follower *follower)
{
    /* The time of reaped children is rounded down to a hundredth of a second, twice. */
    const uint64_t rounding_ns = 20 * NS_PER_MS;
    uint64_t start = clock_now_ns();
    uint64_t cpu_ns = follower->first_cpu_ns ? running_cpu_ns(&follower->session) : 0;
    follower->user_ns =
        MAX(follower->user_ns, cpu_ns - MIN(cpu_ns, follower->first_cpu_ns + rounding_ns));
    follower->count_time =
        start + MAX(LOOK_AT_TARGET_NS, (clock_now_ns() - start) * COUNT_REST_FACTOR);
}

static void do_chores(Follower *follower)
{
    Session *session = &follower->session;
    uint64_t time = follower->drain_time;
    if (time >= follower->check_time)
        check_processes(follower);
    if (follower->first_cpu_ns && time >= follower->count_time)
        count_running_target(follower);
    bool is_flush_due = is_series_due(follower) || time >= follower->flush_time;
    if (is_flush_due) {
        source_set_settle(&follower->sources, time);
        ledger_settle(session->ledger, time, false);
        orphans_look(&follower->launch.orphans, follower->launch.job.child, false);
    }
    if (!follower_is_brief(follower))
        resolver_collect_names(session->resolver, is_flush_due ? FLUSH_NAMING_WAIT_NS : 0);
    if (is_flush_due) {
        writer_flush(session->writer, time - LATE_ROW_MARGIN_NS);
        follower->flush_time = time + FLUSH_INTERVAL_NS;
    }
    if (follower->series)
        tend_series(follower, is_flush_due);
    if (follower->series && is_flush_due)
        forget_stacks(follower);
    /* With nowhere to write, the least that kymo can do is to stop slowing the program down. */
    if (writer_error(session->writer))
        source_set_close(&follower->sources);
}

static void settle_for_good(Follower *follower)
{
    follower->session.is_pausing = true;
    source_set_settle(&follower->sources, follower->drain_time);
    follower->session.is_pausing = false;
}

static void obey_control(Follower *follower)
{
    Session *session = &follower->session;
    if (session->is_paused != follower->control.is_on)
        return;
    settle_for_good(follower);
    session_toggle_pause(session, follower->drain_time);
    session_stay_alert(session, follower->drain_time);
    session_drain_within(session, MIN_DRAIN_DELAY_NS);
}

/* A process that runs on while the program is stopped needs its rings drained, or it would lose
 * samples, or wait for room. It may be the very one that is to continue the program. */
static bool has_running_process(void *context)
{
    const Follower *follower = context;
    g_autoptr(GList) processes = tasks_processes(follower->session.tasks);
    for (GList *link = processes; link; link = link->next) {
        char state = process_state(((Process *)link->data)->pid);
        if (state == 'R' || state == 'S' || state == 'D')
            return true;
    }
    return false;
}

static void on_stop(void *context, bool is_stopping)
{
    source_set_stopping(&((Follower *)context)->sources, is_stopping);
}

void follower_begin(Follower *follower)
{
    follower->session.own_children = proc_children(getpid(), getpid());
    follower->launch.job.options.on_stop = on_stop;
    follower->launch.job.options.has_work = has_running_process;
    follower->launch.job.options.context = follower;
    follower->start_stolen_ns = machine_stolen_ns();
    uint64_t time = clock_now_ns();
    follower->start_time = follower->drain_time = time;
    follower->check_time = time + FIRST_CHECK_NS;
    session_stay_alert(&follower->session, time);
    follower->flush_time = time + FLUSH_INTERVAL_NS;
    follower->control = control_new(follower->session.options, time);
    obey_control(follower);
}

/* Returns a child that has ended, which stays a zombie; or 0. Only the bare call gives its usage. */
static pid_t peek_at_child(Follower *follower, struct rusage *usage)
{
    siginfo_t child = {0};
    syscall(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD, usage);
    follower->must_reap = child.si_code == CLD_TRAPPED;
    return follower->must_reap ? 0 : child.si_pid;
}

/* Whatever the program has left behind has come to the recorder, or descends from one that has. */
static bool has_orphans(const Follower *follower)
{
    g_autoptr(GArray) children = proc_children(getpid(), getpid());
    for (guint i = 0; i < children->len; i++)
        if (!ids_have(follower->session.own_children, id_at(children, i)))
            return true;
    return false;
}

static void reap(Follower *follower)
{
    struct rusage usage;
    for (pid_t pid; (pid = peek_at_child(follower, &usage));) {
        bool is_root = pid == follower->launch.job.child;
        if (is_root || follower->has_root_ended)
            follower->end_time = clock_now_ns();
        drain(follower);
        /* A shell that ran kymo by exec may have left it children of its own. */
        if (!ids_have(follower->session.own_children, pid)) {
            source_set_reaping(&follower->sources, pid, &usage);
            follower->user_ns += timeval_ns(usage.ru_utime);
            follower->system_ns += timeval_ns(usage.ru_stime);
        }
        if (is_root) {
            job_end(&follower->launch.job);
            follower->has_root_ended = true;
        }
        waitpid(pid, is_root ? &follower->wait_status : NULL, 0);
    }
    if (follower->has_root_ended)
        follower->has_ended |=
            !follower->session.options->target.waits_for_all || !has_orphans(follower);
}

static void check_attached(Follower *follower)
{
    Session *session = &follower->session;
    if (!attachment_has_ended(&follower->attachment))
        return;
    g_autoptr(GList) processes =
        session->options->target.waits_for_all ? tasks_processes(session->tasks) : NULL;
    for (GList *link = processes; link; link = link->next)
        if (!process_has_ended(((Process *)link->data)->pid))
            return;
    follower->has_ended = true;
}

/* Returns whether a signal came, or an attached process ended. */
static bool wait_until(struct pollfd *fds, nfds_t count, uint64_t deadline)
{
    uint64_t now = clock_now_ns();
    uint64_t left_ns = deadline - MIN(deadline, now);
    struct timespec timeout = {(time_t)(left_ns / NS_PER_SECOND), (long)(left_ns % NS_PER_SECOND)};
    return ppoll(fds, count, &timeout, NULL) > 0 &&
           (fds[FD_SIGNALS].revents || fds[FD_ATTACHED].revents);
}

/* Rests until the next drain is due. Returns whether the toggle signal came. */
static bool rest(Follower *follower)
{
    Session *session = &follower->session;
    struct pollfd fds[] = {
        [FD_SIGNALS] = {follower->launch.job.fd, POLLIN},
        [FD_ATTACHED] = {follower->attachment.target ? follower->attachment.fd : -1, POLLIN},
        [FD_SOURCES] = {session->poll_fd, POLLIN}};
    uint64_t latest =
        MIN(follower->drain_time + session->drain_delay_ns, control_deadline(&follower->control));
    uint64_t earliest = MIN(latest, follower->drain_time + MIN_DRAIN_DELAY_NS);
    bool has_news = wait_until(fds, session->is_in_storm ? FD_SOURCES : FD_COUNT, latest);
    if (fds[FD_SOURCES].revents) {
        struct epoll_event events[64];
        epoll_wait(session->poll_fd, events, G_N_ELEMENTS(events), 0);
    }
    if (!has_news && clock_now_ns() < earliest)
        has_news = wait_until(fds, FD_SOURCES, earliest);
    if (!has_news && !session->may_miss_stop && !follower->must_reap)
        return false;
    session->may_miss_stop = false;
    SignalNews news = launch_relay_signals(&follower->launch);
    session->asks_dump |= news.asks_for_dump;
    if (news.child_changed || follower->must_reap)
        reap(follower);
    if (fds[FD_ATTACHED].revents)
        check_attached(follower);
    if (!follower->launch.job.child && !follower->has_ended &&
        (news.asked_to_stop || news.asked_to_leave)) {
        follower->has_ended = true;
        follower->end_time = clock_now_ns();
    }
    return news.is_toggled;
}

void follower_follow(Follower *follower)
{
    if (follower->attachment.target)
        follower->first_cpu_ns = running_cpu_ns(&follower->session);
    for (bool is_toggled = false;; is_toggled = rest(follower)) {
        drain(follower);
        if (follower->has_ended || follower->drain_time >= follower->control.stop_time)
            break;
        control_update(&follower->control, follower->drain_time,
                       is_toggled || follower->session.asks_toggle);
        follower->session.asks_toggle = false;
        obey_control(follower);
        do_chores(follower);
        /* No descriptor tells that a cgroup is empty, or that the last descendant has ended. */
        if (follower->attachment.target && !follower->attachment.pidfds->len &&
            follower->drain_time >= follower->attach_check_time) {
            follower->attach_check_time = follower->drain_time + LOOK_AT_TARGET_NS;
            check_attached(follower);
        }
    }
    count_running_target(follower);
    follower->session.is_ending = true;
    settle_for_good(follower);
    if (follower->attachment.target) {
        follower->has_ended = true;
        follower->end_time = follower->drain_time;
    }
}

void follower_wait(Follower *follower)
{
    uint64_t last_drain_time = follower->drain_time;
    Session *session = &follower->session;
    while (!follower->has_ended) {
        poll(&(struct pollfd){follower->launch.job.fd, POLLIN}, 1,
             (int)(session->drain_delay_ns / NS_PER_MS));
        SignalNews news = launch_relay_signals(&follower->launch);
        if (news.child_changed || follower->must_reap)
            reap(follower);
        follower->has_ended |=
            follower->has_root_ended && (news.asked_to_stop || news.asked_to_leave);
        orphans_look(&follower->launch.orphans, follower->launch.job.child, false);
        follower->drain_time = last_drain_time;
        session->drain_delay_ns = FLUSH_INTERVAL_NS;
        /* Names come in the meantime, so that the file can be read while the program runs on. */
        resolver_collect_names(session->resolver, 0);
        writer_flush(session->writer, last_drain_time);
        if (follower->series && news.asks_for_dump)
            series_ask_for_dump(follower->series);
        if (follower->series)
            tend_series(follower, session->options->last_ns);
    }
}
