/* The life of a recording: set up, start the program, follow it, and close the books. */
#include "record/recorder.h"
#include "record/output/archive.h"

#include "base/clock.h"
#include "files/output.h"
#include "format/notes.h"
#include "record/counters/counters.h"
#include "record/crash_guard.h"
#include "record/follower.h"
#include "record/output/file_name.h"
#include "record/run_notes.h"
#include "record/session/machine.h"
#include "record/session/task_files.h"
#include "record/session_life.h"
#include "record/target/attach.h"
#include "record/target/program_files.h"
#include "tables/run.h"
#include "util/failure.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIN_NOTABLE_TRUNCATED = 10, MAX_NAMED_SURVIVORS = 5 };

typedef struct Recorder {
    Follower follower;
    /* These are for a run that has one file. */
    Output *output;
    char *pattern;
    NameFacts facts;
    char *path;
} Recorder;

static bool open_session(Recorder *recorder, GError **error)
{
    Session *session = &recorder->follower.session;
    FileHeader header = file_header_for_now();
    FileSeries *series = recorder->follower.series;
    Writer *writer =
        series ? series_writer(series) : writer_new(output_fd(recorder->output), &header);
    if (!session_open(session, writer, error))
        return false;
    note_run(writer, session->options, &recorder->follower.attachment);
    if (!source_set_open(&recorder->follower.sources, session, error))
        return false;
    writer_flush(session->writer, header.monotonic_ns);
    int write_error = writer_error(session->writer);
    return !write_error || fail(error, "cannot write %s: %s; choose another file with -o",
                                recorder->path, g_strerror(write_error));
}

static void close_session(Recorder *recorder)
{
    Session *session = &recorder->follower.session;
    source_set_close(&recorder->follower.sources);
    session_close(session);
    if (!recorder->follower.series)
        writer_free(session->writer);
}

/* Ends the tasks that have outlived the recording. Returns the CPU time that they were charged. */
static uint64_t end_survivors(Session *session, uint64_t time, bool has_command_ended)
{
    uint64_t charged_ns = 0;
    unsigned survivors = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GList) processes = tasks_processes(session->tasks);
    for (GList *link = processes; link; link = link->next) {
        Process *process = link->data;
        /* One that has been reaped is in the kernel's account. */
        if (process_state(process->pid))
            charged_ns +=
                process->account.charged_ns + (uint64_t)MAX(process->account.unexplained_ns, 0);
        if (has_command_ended && !process_has_ended(process->pid) &&
            survivors++ < MAX_NAMED_SURVIVORS)
            g_string_append_printf(names, "%s%s (pid %d)", names->len ? ", " : "", process->name,
                                   process->pid);
    }
    if (survivors > MAX_NAMED_SURVIVORS)
        g_string_append_printf(names, " and %u more", survivors - MAX_NAMED_SURVIVORS);
    if (survivors)
        note_warning(session->writer,
                     "%s %s still running when the %s ended, and %s not recorded past that%s",
                     names->str, survivors > 1 ? "were" : "was",
                     session->options->target.waits_for_all ? "recording" : "command",
                     survivors > 1 ? "were" : "was",
                     session->options->target.waits_for_all ? "" : "; record with --wait-for-all");
    tasks_exit_all(session->tasks, time);
    return charged_ns;
}

static void warn_of_blind_spots(const Recorder *recorder)
{
    const Session *session = &recorder->follower.session;
    if (session->has_switches && session->options->target.command &&
        !tasks_has_seen(session->tasks, session->root_pid))
        note_warning(session->writer,
                     "%s could not be observed, as it is set-uid or unreadable; record it as root, "
                     "or record a plain copy",
                     session->options->target.command[0]);
    const ResolverCounts *counts = resolver_counts(session->resolver);
    if (counts->truncated > MAX(MIN_NOTABLE_TRUNCATED, counts->walked / 20))
        note_warning(session->writer,
                     "%.0f%% of stacks are " NAME_TRUNCATED ", so their outer callers' totals are "
                     "low; %s",
                     100.0 * (double)counts->truncated / (double)counts->walked,
                     counts->overran + counts->too_deep >= counts->truncated - counts->truncated / 4
                         ? "they are longer than the copy, so raise --stack-bytes, unless they are "
                           "past the limit of 65,536 frames"
                         : "build the code at their root with -fasynchronous-unwind-tables");
}

static void wait_for_names(Recorder *recorder, Progress *progress)
{
    Session *session = &recorder->follower.session;
    launch_relay_signals(&recorder->follower.launch);
    size_t total = resolver_collect_names(session->resolver, 0);
    for (size_t left; (left = resolver_collect_names(session->resolver, NAMING_WAIT_NS));) {
        writer_flush(session->writer, recorder->follower.drain_time);
        progress_update(progress, "naming functions", total - left, total);
        if (launch_relay_signals(&recorder->follower.launch).asked_to_stop) {
            note_warning(session->writer,
                         "naming was interrupted, so %zu places in the code are "
                         "shown as addresses; record again and let it finish",
                         left);
            break;
        }
    }
    resolver_finish_names(session->resolver);
}

static int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static void close_books(Recorder *recorder)
{
    Follower *follower = &recorder->follower;
    Session *session = &follower->session;
    const RecordOptions *options = session->options;
    uint64_t time = follower->drain_time;
    bool saw_end = options->target.command && follower->has_ended;
    source_set_close(&follower->sources);
    uint64_t unreaped_ns = end_survivors(session, time, saw_end);
    /* The kernel's final account is of the whole tree, for the whole of its life. */
    bool is_running = target_is_running(&options->target);
    bool is_comparable = (saw_end || (is_running && !session->was_paused)) &&
                         !options->target.omits_children && !session->has_forgotten;
    FinalAccount account = {follower->user_ns, follower->system_ns, unreaped_ns,
                            machine_stolen_ns() - follower->start_stolen_ns};
    if (is_running)
        account = (FinalAccount){follower->user_ns};
    ledger_finish(session->ledger, is_comparable ? account : (FinalAccount){0},
                  tasks_seen_count(session->tasks) == 1 && !is_running, time);
    warn_of_blind_spots(recorder);
    uint64_t recorded_ns = control_on_ns(&follower->control, time);
    if (session->was_paused || !saw_end)
        note_setting(session->writer, "recorded_ns", "%" PRIu64, recorded_ns);
    if (!recorded_ns)
        note_warning(session->writer, "nothing was recorded, as %s",
                     options->delay_ns
                         ? "the program ended within the delay; shorten --delay"
                         : "recording was never resumed; send the toggle signal to kymo");
}

static void write_outcome(const Follower *follower)
{
    int status = follower->wait_status;
    writer_add_row(follower->session.writer, &outcome_table, [OUTCOME_TIME] = follower->end_time,
                   [OUTCOME_EXIT_STATUS] = (uint64_t)shell_status(status),
                   [OUTCOME_SIGNAL] = WIFSIGNALED(status) ? (uint64_t)WTERMSIG(status) : 0,
                   [OUTCOME_WALL] = follower->end_time - follower->start_time,
                   [OUTCOME_USER] = follower->user_ns, [OUTCOME_SYSTEM] = follower->system_ns);
}

static void take_name(Recorder *recorder)
{
    g_free(recorder->path);
    recorder->path = g_strdup(output_name(recorder->output));
    const RecordOptions *options = recorder->follower.session.options;
    if (options->on_named)
        options->on_named(recorder->path, output_diversion(recorder->output));
}

static bool reclaim_name(Recorder *recorder, GError **error)
{
    bool had_diversion = output_diversion(recorder->output);
    if (!output_reclaim_name(recorder->output, error))
        return false;
    if (!g_str_equal(recorder->path, output_name(recorder->output)) ||
        (!had_diversion && output_diversion(recorder->output)))
        take_name(recorder);
    return true;
}

static bool finish(Recorder *recorder, Progress *progress, GError **error)
{
    Follower *follower = &recorder->follower;
    Session *session = &follower->session;
    uint64_t time = follower->drain_time;
    close_books(recorder);
    if (follower->has_ended && follower_is_brief(follower)) {
        resolver_hurry(session->resolver);
        note_setting(session->writer, "system_debug_info", "skipped");
    }
    follower_wait(follower);
    /* Only its parent learns how a process ended. */
    if (session->options->target.command)
        write_outcome(follower);
    if (!writer_error(session->writer))
        wait_for_names(recorder, progress);
    if (follower->series)
        return series_finish(follower->series, follower_moment(follower), error);
    if (!writer_error(session->writer))
        archive_write(session->writer, session->options->keeps_archive, recorder->output, time);
    writer_finish(session->writer, time);
    return reclaim_name(recorder, error);
}

static void name_output(Recorder *recorder)
{
    const Session *session = &recorder->follower.session;
    recorder->facts =
        name_facts(session->options, session->root_pid, clock_read_ns(CLOCK_REALTIME));
    g_free(recorder->path);
    recorder->path = name_fill(recorder->pattern, &recorder->facts);
}

static bool open_output(Recorder *recorder, GError **error)
{
    const RecordOptions *options = recorder->follower.session.options;
    if (options->target.command)
        protect_files_of_command(options->target.command);
    const GArray *pids = recorder->follower.attachment.pids;
    for (guint i = 0; pids && i < pids->len; i++)
        protect_files_of_process(id_at(pids, i));
    if (wants_series(options))
        return (recorder->follower.series = series_open(options, error));
    recorder->pattern = name_pattern(options, false, error);
    if (!recorder->pattern)
        return false;
    name_output(recorder);
    return (recorder->output = output_open(recorder->path, OUTPUT_LIVE_RECORDING, error));
}

/* The name may hold the program's pid, which is known only now. */
static bool commit_output(Recorder *recorder, GError **error)
{
    if (recorder->follower.series) {
        series_start(recorder->follower.series, recorder->follower.session.root_pid);
        return true;
    }
    name_output(recorder);
    output_rename(recorder->output, recorder->path);
    if (!output_commit(recorder->output, error))
        return false;
    take_name(recorder);
    return true;
}

static void tell_of_output(const Recorder *recorder, int read_fd)
{
    const RecordOptions *options = recorder->follower.session.options;
    g_autofree char *glob = name_glob(recorder->pattern, &recorder->facts, options->rank.count);
    if (options->on_file)
        options->on_file(&(FileNews){recorder->path, glob, .is_last = true, .fd = read_fd});
}

static bool run_program(Recorder *recorder, Progress *progress, int *wait_status, GError **error)
{
    Follower *follower = &recorder->follower;
    Session *session = &follower->session;
    char **command = session->command ? session->command : session->options->target.command;
    follower_begin(follower);
    if (command && !launch_start(&follower->launch, command, session->environment, error))
        return false;
    session->root_pid = command ? follower->launch.job.child : id_at(follower->attachment.pids, 0);
    if (!source_set_start(&follower->sources, error)) {
        source_set_close(&follower->sources);
        end_survivors(session, clock_now_ns(), false);
        return false;
    }
    bool is_in_place = commit_output(recorder, error);
    follower_follow(follower);
    bool is_finished = finish(recorder, progress, error);
    *wait_status = follower->wait_status;
    return is_in_place && is_finished;
}

static bool prepare(Recorder *recorder, GError **error)
{
    Follower *follower = &recorder->follower;
    const RecordOptions *options = follower->session.options;
    if (!launch_prepare(&follower->launch, options, error))
        return false;
    if (target_is_running(&options->target) &&
        !attachment_open(&follower->attachment, &options->target, error))
        return false;
    follower->session.attached = options->target.pids ? follower->attachment.pids : NULL;
    return counters_parse(options->counters, follower->session.counters, error) &&
           open_output(recorder, error);
}

bool record_command(const RecordOptions *options, Progress *progress, int *wait_status,
                    GError **error)
{
    *wait_status = 0;
    crash_guard_begin();
    g_autoptr(GPtrArray) counters = g_ptr_array_new_with_free_func(counter_free);
    Recorder recorder = {{{options, .counters = counters}}};
    bool succeeded = prepare(&recorder, error);
    int write_error = 0;
    if (succeeded) {
        succeeded =
            open_session(&recorder, error) && run_program(&recorder, progress, wait_status, error);
        write_error = writer_error(recorder.follower.session.writer);
        close_session(&recorder);
    }
    g_clear_pointer(&recorder.follower.series, series_free);
    if (succeeded && write_error)
        succeeded = fail(
            error, "cannot write %s: %s; the program ran on, and the file holds only its start",
            recorder.path, g_strerror(write_error));
    int read_fd = recorder.output ? output_read_back(recorder.output) : -1;
    if (recorder.output)
        succeeded &= output_close(recorder.output, succeeded ? error : NULL);
    crash_guard_end();
    attachment_close(&recorder.follower.attachment);
    if (succeeded && recorder.path)
        tell_of_output(&recorder, read_fd);
    if (read_fd >= 0)
        close(read_fd);
    launch_close(&recorder.follower.launch, wait_status);
    g_free(recorder.pattern);
    g_free(recorder.path);
    return succeeded;
}
