/* The loop of `kymo watch`, on a terminal and off one. */
#include "cli/record/watch_loop.h"

#include "base/clock.h"
#include "cli/record/name_pipe.h"
#include "cli/record/watch_recorder.h"
#include "ui/screen.h"
#include "ui/watch_lines.h"
#include "ui/watch_screen.h"
#include "util/failure.h"

#include <poll.h>
#include <unistd.h>

enum { POLL_MS = 50, WINDOWS_IN_TURN = 64 };

typedef struct Loop {
    const WatchJob *job;
    WatchedRun run;
    Watch *watch; /* NULL until the file is there */
    Job signals;  /* its child is the recorder */
    int name_fd;  /* see name_pipe.h; -1 without a command */
    bool has_screen;
    bool had_screen; /* before a stop */
    WatchScreen screen;
    bool needs_drawing;
    uint64_t window_count;
    GHashTable *told; /* warnings */
    char *last_warning;
    uint64_t next_turn_time; /* of a replay; 0 to hurry to its end */
    bool wants_step;
    bool is_quitting;
} Loop;

static void on_stop(void *context, bool is_stopping)
{
    Loop *loop = context;
    if (is_stopping) {
        loop->had_screen = loop->screen.is_taken;
        watch_screen_release(&loop->screen);
    } else if (loop->had_screen) {
        watch_screen_take(&loop->screen);
    }
}

static bool catch_signals(Loop *loop, GError **error)
{
    JobOptions options = {.has_child = loop->job->target,
                          .keeps_group = loop->has_screen,
                          .on_stop = on_stop,
                          .context = loop};
    if (!job_open(&loop->signals, options, error))
        return false;
    /* A program's run is seen through whatever comes, even if no one reads the lines. */
    if (options.has_child)
        return true;
    static const int caught[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, SIGCONT};
    sigset_t signals = loop->signals.inbox.mask;
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        sigaddset(&signals, caught[i]);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    return true;
}

/* A command is asked to end, and its last windows are shown. `signal` is 0 if it was asked already. */
static void quit(Loop *loop, int signal)
{
    loop->screen.is_frozen = false;
    if (!loop->signals.child)
        loop->is_quitting = true;
    else if (signal)
        kill(loop->signals.child, signal);
}

static void take_signals(Loop *loop)
{
    job_tend(&loop->signals);
    SignalNews news = job_take_news(&loop->signals);
    loop->needs_drawing |= news.has_signal;
    if (news.asked_to_stop || news.asked_to_leave)
        quit(loop, 0);
}

static void take_key(Loop *loop)
{
    WatchScreen *screen = &loop->screen;
    bool was_at_last = screen->shown + 1 >= screen->windows->len;
    WatchKey key = watch_screen_read_key(screen);
    loop->needs_drawing = true;
    loop->wants_step = key == WATCH_KEY_FORWARD && was_at_last;
    if (key == WATCH_KEY_QUIT) {
        quit(loop, SIGTERM);
    } else if (key == WATCH_KEY_END && loop->job->is_finished) {
        loop->next_turn_time = 0;
        screen->is_frozen = true;
    }
}

static void tell_warnings(Loop *loop)
{
    g_autoptr(GPtrArray) warnings = watch_warnings(loop->watch);
    Screen errors = screen_for(stderr);
    for (guint i = 0; i < warnings->len; i++) {
        if (!g_hash_table_add(loop->told, g_strdup(warnings->pdata[i])))
            continue;
        g_free(loop->last_warning);
        loop->last_warning = g_strconcat("warning: ", warnings->pdata[i], NULL);
        if (!loop->screen.is_taken && !loop->job->is_json)
            screen_paragraph(&errors, STYLE_WARNING, "warning: ", warnings->pdata[i]);
    }
}

static bool is_turn(const Loop *loop)
{
    if (!loop->has_screen || !loop->job->is_finished)
        return true;
    return loop->wants_step || !loop->next_turn_time ||
           (!loop->screen.is_frozen && clock_now_ns() >= loop->next_turn_time);
}

static void show(Loop *loop, WatchWindow *window)
{
    if (loop->has_screen) {
        watch_screen_add(&loop->screen, window);
        if (loop->job->is_finished)
            loop->screen.shown = loop->screen.windows->len - 1;
        if (loop->next_turn_time)
            loop->next_turn_time = clock_now_ns() + window->length_ns;
        loop->needs_drawing = true;
        loop->wants_step = false;
        return;
    }
    if (loop->job->is_json)
        watch_print_json(stdout, window, !loop->window_count++);
    else
        watch_print_line(stdout, window);
    fflush(stdout);
    watch_window_free(window);
}

/* Returns whether more windows may be ready. */
static bool take_windows(Loop *loop)
{
    if (loop->job->target ? !loop->signals.child : watch_is_abandoned(loop->watch))
        watch_expect_no_more(loop->watch);
    int count = 0;
    for (WatchWindow *window;
         count < WINDOWS_IN_TURN && is_turn(loop) && (window = watch_next(loop->watch)); count++)
        show(loop, window);
    if (count)
        tell_warnings(loop);
    return count == WINDOWS_IN_TURN;
}

static void draw(Loop *loop)
{
    const WatchJob *job = loop->job;
    const GError *failure = loop->watch ? watch_failure(loop->watch) : NULL;
    g_autofree char *cause =
        failure ? g_strndup(failure->message, strcspn(failure->message, "\n")) : NULL;
    g_autofree char *output = job->target ? watched_run_tail(&loop->run) : NULL;
    watch_screen_draw(&loop->screen,
                      &(WatchCaption){loop->watch ? watch_subject(loop->watch) : job->path,
                                      job->is_finished ? "replaying" : "live",
                                      cause ? cause : loop->last_warning, output});
    loop->needs_drawing = false;
}

static bool is_over(const Loop *loop)
{
    if (!loop->watch)
        return !loop->signals.child;
    bool has_failed = (watch_failure(loop->watch) || ferror(stdout)) && !loop->job->target;
    return loop->is_quitting || has_failed ||
           (watch_has_ended(loop->watch) && !loop->screen.is_frozen && !loop->signals.child);
}

/* Opens the file, once the recorder has named it. */
static bool open_file(Loop *loop, GError **error)
{
    const WatchJob *job = loop->job;
    g_autofree char *path = job->target ? name_pipe_read(loop->name_fd) : g_strdup(job->path);
    return !path || (loop->watch = watch_open(path, job->request, error));
}

static bool follow(Loop *loop, GError **error)
{
    for (;;) {
        watched_run_reap(&loop->run, false);
        if (!loop->watch && !open_file(loop, error))
            return false;
        bool has_more = loop->watch && take_windows(loop);
        if (is_over(loop))
            return true;
        if (loop->has_screen && loop->needs_drawing)
            draw(loop);
        struct pollfd fds[] = {{loop->signals.fd, POLLIN},
                               {loop->has_screen ? loop->screen.key_fd : -1, POLLIN}};
        poll(fds, G_N_ELEMENTS(fds), has_more ? 0 : POLL_MS);
        take_signals(loop);
        if (fds[1].revents)
            take_key(loop);
    }
}

static void finish(Loop *loop, GError **error)
{
    if (loop->has_screen)
        watch_screen_release(&loop->screen);
    watched_run_reap(&loop->run, true);
    watched_run_release_output(&loop->run);
    if (!loop->watch)
        return;
    if (loop->has_screen) {
        draw(loop);
        g_hash_table_remove_all(loop->told);
    }
    fflush(stdout);
    tell_warnings(loop);
    g_autoptr(GPtrArray) warnings = watch_warnings(loop->watch);
    if (loop->job->is_json)
        watch_end_json(stdout, warnings, !loop->window_count);
    if (watch_failure(loop->watch))
        g_propagate_error(error, g_error_copy(watch_failure(loop->watch)));
}

int watch_run(const WatchJob *job, GError **error)
{
    Loop loop = {job,
                 {.output_fd = -1},
                 .has_screen = !job->is_json && isatty(STDOUT_FILENO) &&
                               g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                 .needs_drawing = true,
                 .told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .next_turn_time = clock_now_ns()};
    loop.name_fd = job->target ? name_pipe_open(error) : -1;
    if (!*error && catch_signals(&loop, error) &&
        (!job->target || watched_run_start(&loop.run, &loop.signals, job->path, job->record_options,
                                           job->target, error))) {
        if (loop.has_screen) {
            watch_screen_init(&loop.screen);
            watch_screen_take(&loop.screen);
        }
        follow(&loop, error);
        finish(&loop, error);
        if (loop.has_screen)
            watch_screen_clear(&loop.screen);
    }
    g_clear_pointer(&loop.watch, watch_close);
    g_hash_table_unref(loop.told);
    g_free(loop.last_warning);
    if (loop.name_fd >= 0)
        close(loop.name_fd);
    job_close(&loop.signals);
    return loop.run.exit_status;
}
