/* The life of a recording: set up, start the program, drain until it ends, and close the books. */
#include "record/recorder.h"

#include "base/clock.h"
#include "format/failure.h"
#include "format/notes.h"
#include "format/tables_run.h"
#include "record/launch.h"
#include "record/machine.h"
#include "record/output.h"
#include "record/session.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define IDLE_DRAIN_DELAY_NS (50 * NS_PER_MS)
#define MIN_DRAIN_DELAY_NS (500 * NS_PER_US) /* a burst of forks is taken in batches */
#define CHECK_INTERVAL_NS (100 * NS_PER_MS)
#define FLUSH_INTERVAL_NS (500 * NS_PER_MS)
#define LATE_ROW_MARGIN_NS (100 * NS_PER_MS)
#define FLUSH_NAMING_WAIT_NS (2 * NS_PER_MS)

enum { CHECK_REST_FACTOR = 200, MIN_NOTABLE_TRUNCATED = 10 };

typedef struct OpenSource {
    const Source *source;
    void *state;
} OpenSource;

typedef struct Recorder {
    Session session;
    Launch launch;
    Output output;
    GArray *sources;
    pid_t root_pid;
    int wait_status;
    uint64_t start_time;
    uint64_t end_time;
    uint64_t user_ns; /* by rusage, of the processes reaped so far */
    uint64_t system_ns;
    uint64_t drain_time;
    uint64_t check_time;
    uint64_t flush_time;
} Recorder;

static void note_settings(Writer *writer, const RecordOptions *options)
{
    g_autofree char *command = quote_command(options->command);
    g_autofree char *directory = g_get_current_dir();
    struct utsname system = {0};
    uname(&system);
    note_setting(writer, "command", "%s", command);
    note_setting(writer, "directory", "%s", directory);
    note_setting(writer, "kymo_version", KYMO_VERSION);
    note_setting(writer, "kernel", "%s %s", system.release, system.machine);
    note_setting(writer, "cpus", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
    note_setting(writer, "rate_hz", "%d", options->rate_hz);
    writer_table(writer, &losses_table);
    writer_table(writer, &warnings_table);
    writer_table(writer, &outcome_table);
}

static bool open_session(Recorder *recorder, GError **error)
{
    Session *session = &recorder->session;
    const RecordOptions *options = session->options;
    FileHeader header = file_header_for_now();
    session->writer = writer_new(recorder->output.fd, &header);
    session->resolver = resolver_new(session->writer);
    session->ledger = ledger_new(session->writer, session->resolver,
                                 NS_PER_SECOND / (uint64_t)options->rate_hz, machine_cpu_limit());
    session->tasks = tasks_new(session->writer, session->resolver, session->ledger);
    session->environment = g_get_environ();
    note_settings(session->writer, options);
    session->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (session->poll_fd < 0)
        return fail(error, "cannot wait for events: %s", g_strerror(errno));
    for (const Source *const *source = all_sources; *source; source++) {
        if (!(*source)->is_wanted(session))
            continue;
        OpenSource opened = {*source, (*source)->open(session, error)};
        if (opened.state) {
            g_array_append_val(recorder->sources, opened);
            continue;
        }
        if (!(*source)->is_optional || !(*source)->is_optional(session))
            return false;
        note_setting(session->writer, "fallback_reason", "%s", (*error)->message);
        g_clear_error(error);
    }
    writer_flush(session->writer, header.monotonic_ns);
    int write_error = writer_error(session->writer);
    return !write_error || fail(error, "cannot write %s: %s; choose another file with -o",
                                options->output_path, g_strerror(write_error));
}

static void close_sources(Recorder *recorder)
{
    for (guint i = recorder->sources->len; i-- > 0;) {
        const OpenSource *opened = &g_array_index(recorder->sources, OpenSource, i);
        opened->source->close(opened->state);
    }
    g_array_set_size(recorder->sources, 0);
}

static void close_session(Recorder *recorder)
{
    Session *session = &recorder->session;
    close_sources(recorder);
    if (session->poll_fd >= 0)
        close(session->poll_fd);
    g_strfreev(session->environment);
    tasks_free(session->tasks);
    ledger_free(session->ledger);
    resolver_free(session->resolver);
    writer_free(session->writer);
}

static void drain(Recorder *recorder)
{
    recorder->drain_time = clock_now_ns();
    recorder->session.drain_delay_ns = IDLE_DRAIN_DELAY_NS;
    for (guint i = 0; i < recorder->sources->len; i++) {
        const OpenSource *opened = &g_array_index(recorder->sources, OpenSource, i);
        opened->source->drain(opened->state, recorder->drain_time);
    }
}

static void do_chores(Recorder *recorder)
{
    Session *session = &recorder->session;
    uint64_t time = recorder->drain_time;
    if (time >= recorder->check_time) {
        uint64_t check_start = clock_now_ns();
        g_autoptr(GList) processes = tasks_processes(session->tasks);
        for (GList *link = processes; link; link = link->next)
            ledger_check_process(session->ledger, link->data, time);
        recorder->check_time =
            time + MAX(CHECK_INTERVAL_NS, (clock_now_ns() - check_start) * CHECK_REST_FACTOR);
    }
    bool is_flush_due = time >= recorder->flush_time;
    resolver_collect_names(session->resolver, is_flush_due ? FLUSH_NAMING_WAIT_NS : 0);
    if (is_flush_due) {
        writer_flush(session->writer, time - LATE_ROW_MARGIN_NS);
        recorder->flush_time = time + FLUSH_INTERVAL_NS;
    }
    /* With nowhere to write, the least that kymo can do is to stop slowing the program down. */
    if (writer_error(session->writer))
        close_sources(recorder);
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static void reap(Recorder *recorder)
{
    int status;
    struct rusage usage;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        bool is_root = pid == recorder->launch.pid;
        if (is_root) {
            recorder->launch.pid = 0;
            recorder->wait_status = status;
            recorder->end_time = clock_now_ns();
        }
        drain(recorder);
        /* A shell that ran kymo by exec may have left it children of its own. */
        if (is_root || tasks_has_seen(recorder->session.tasks, pid)) {
            recorder->user_ns += timeval_ns(usage.ru_utime);
            recorder->system_ns += timeval_ns(usage.ru_stime);
        }
    }
}

/* Returns whether a signal came. The first descriptor is that of the signals. */
static bool wait_until(struct pollfd *fds, nfds_t count, uint64_t deadline)
{
    uint64_t now = clock_now_ns();
    uint64_t left_ns = deadline - MIN(deadline, now);
    struct timespec timeout = {(time_t)(left_ns / NS_PER_SECOND), (long)(left_ns % NS_PER_SECOND)};
    return ppoll(fds, count, &timeout, NULL) > 0 && fds[0].revents;
}

static void follow_program(Recorder *recorder)
{
    Session *session = &recorder->session;
    struct pollfd fds[] = {{recorder->launch.signal_fd, POLLIN}, {session->poll_fd, POLLIN}};
    while (recorder->launch.pid) {
        drain(recorder);
        do_chores(recorder);
        uint64_t earliest = recorder->drain_time + MIN(session->drain_delay_ns, MIN_DRAIN_DELAY_NS);
        bool has_signal = wait_until(fds, 2, recorder->drain_time + session->drain_delay_ns);
        if (fds[1].revents) {
            struct epoll_event events[64];
            epoll_wait(session->poll_fd, events, G_N_ELEMENTS(events), 0);
        }
        if (!has_signal && clock_now_ns() < earliest)
            has_signal = wait_until(fds, 1, earliest);
        if (has_signal && launch_relay_signals(&recorder->launch).child_changed)
            reap(recorder);
    }
}

/* Ends the tasks that have outlived the command. Returns the CPU time that they were charged. */
static uint64_t end_survivors(Session *session, uint64_t time)
{
    uint64_t charged_ns = 0;
    g_autoptr(GList) processes = tasks_processes(session->tasks);
    for (GList *link = processes; link; link = link->next) {
        Process *process = link->data;
        charged_ns +=
            process->account.charged_ns + (uint64_t)MAX(process->account.unexplained_ns, 0);
        if (kill(process->pid, 0) == 0)
            note_warning(session->writer,
                         "%s was still running when the command ended, and was not recorded past "
                         "that; have the command wait for it",
                         process->name);
        for (guint i = process->threads->len; i-- > 0;)
            tasks_exit(session->tasks, process->threads->pdata[i], time);
    }
    return charged_ns;
}

static void warn_of_blind_spots(const Recorder *recorder)
{
    const Session *session = &recorder->session;
    if (!tasks_has_seen(session->tasks, recorder->root_pid))
        note_warning(session->writer,
                     "%s could not be observed, as it is set-uid or unreadable; record it as root, "
                     "or record a plain copy",
                     session->options->command[0]);
    const ResolverCounts *counts = resolver_counts(session->resolver);
    if (counts->truncated > MAX(MIN_NOTABLE_TRUNCATED, counts->walked / 20))
        note_warning(session->writer,
                     "%.0f%% of stacks are " NAME_TRUNCATED ", so their outer callers' totals are "
                     "low; %s",
                     100.0 * (double)counts->truncated / (double)counts->walked,
                     counts->overran >= counts->truncated
                         ? "they are longer than the copy, so raise --stack-bytes"
                         : "build the code at their root with -fasynchronous-unwind-tables");
}

static void wait_for_names(Recorder *recorder, Progress *progress)
{
    Session *session = &recorder->session;
    launch_relay_signals(&recorder->launch);
    size_t total = resolver_collect_names(session->resolver, 0);
    for (size_t left; (left = resolver_collect_names(session->resolver, CHECK_INTERVAL_NS));) {
        writer_flush(session->writer, recorder->drain_time);
        progress_update(progress, "naming functions", total - left, total);
        if (launch_relay_signals(&recorder->launch).asked_to_stop) {
            note_warning(session->writer,
                         "naming was interrupted, so %zu places in the code are "
                         "shown as addresses; record again and let it finish",
                         left);
            return;
        }
    }
}

static int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static void finish(Recorder *recorder, Progress *progress)
{
    Session *session = &recorder->session;
    close_sources(recorder);
    uint64_t time = recorder->drain_time;
    uint64_t unreaped_ns = end_survivors(session, time);
    ledger_finish(session->ledger, recorder->user_ns, recorder->system_ns, unreaped_ns,
                  tasks_seen_count(session->tasks) == 1, time);
    warn_of_blind_spots(recorder);
    int status = recorder->wait_status;
    writer_add_row(session->writer, &outcome_table, [OUTCOME_TIME] = recorder->end_time,
                   [OUTCOME_EXIT_STATUS] = (uint64_t)shell_status(status),
                   [OUTCOME_SIGNAL] = WIFSIGNALED(status) ? (uint64_t)WTERMSIG(status) : 0,
                   [OUTCOME_WALL] = recorder->end_time - recorder->start_time,
                   [OUTCOME_USER] = recorder->user_ns, [OUTCOME_SYSTEM] = recorder->system_ns);
    if (!writer_error(session->writer))
        wait_for_names(recorder, progress);
    writer_finish(session->writer, time);
}

static bool run_program(Recorder *recorder, Progress *progress, int *exit_status, GError **error)
{
    Session *session = &recorder->session;
    recorder->start_time = clock_now_ns();
    recorder->check_time = recorder->start_time + CHECK_INTERVAL_NS;
    recorder->flush_time = recorder->start_time + FLUSH_INTERVAL_NS;
    if (!launch_start(&recorder->launch, session->options->command, session->environment, error))
        return false;
    recorder->root_pid = recorder->launch.pid;
    bool is_in_place = output_commit(&recorder->output, error);
    follow_program(recorder);
    *exit_status = shell_status(recorder->wait_status);
    finish(recorder, progress);
    return is_in_place;
}

bool record_command(const RecordOptions *options, Progress *progress, int *exit_status,
                    GError **error)
{
    *exit_status = -1;
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(OpenSource));
    Recorder recorder = {.session.options = options, .output.fd = -1, .sources = sources};
    bool succeeded = launch_prepare(&recorder.launch, error) &&
                     output_open(&recorder.output, options->output_path, error);
    int write_error = 0;
    if (succeeded) {
        succeeded =
            open_session(&recorder, error) && run_program(&recorder, progress, exit_status, error);
        write_error = writer_error(recorder.session.writer);
        close_session(&recorder);
    }
    int close_error = output_close(&recorder.output);
    launch_close(&recorder.launch);
    if (succeeded && (write_error || close_error))
        return fail(error,
                    "cannot write %s: %s; the program ran on, and the file holds only its start",
                    options->output_path, g_strerror(write_error ? write_error : close_error));
    return succeeded;
}
