/* Takes what the runtime tells of Python's places and threads. */
#include "channel/skip_reason.h"
#include "languages/python/record/python_source.h"
#include "record/link/handler_options.h"
#include "record/link/runtime_handler.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* By its name, or by its first line. */
static bool is_python(char *const *command)
{
    char found[PATH_MAX];
    const char *path =
        command ? find_program(command[0], g_getenv("PATH"), found, sizeof found) : NULL;
    ProgramFacts facts = path ? inspect_program(AT_FDCWD, path) : (ProgramFacts){SKIP_UNREADABLE};
    if (facts.skip_reason != SKIP_NONE)
        return false;
    g_autofree char *name = g_path_get_basename(path);
    char line[256] = "";
    int fd = facts.is_script ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        ssize_t size = read(fd, line, sizeof line - 1);
        line[size > 0 ? strcspn(line, "\n") : 0] = '\0';
        close(fd);
    }
    return g_str_has_prefix(name, "python") || strstr(line, "python");
}

static int limit_rate_hz(char *const *command, int rate_hz)
{
    return is_python(command) ? rate_for_timed_threads(rate_hz) : rate_hz;
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    const RecordOptions *options = session->options;
    settings->chosen_period_ns =
        options->omits_cpu ? 0 : NS_PER_SECOND / (uint64_t)options->rate_hz;
    settings->keeps_interpreter = options->keeps_interpreter;
    return session;
}

static void take(void *state, RuntimeEvent *event)
{
    Session *session = state;
    Thread *thread = tasks_find(session->tasks, event->tid);
    if (event->kind == RECORD_PYTHON_PLACE) {
        place_book_add(python_place_book(session), event->body.at, cursor_left(&event->body));
    } else if (!thread || thread->id != event->thread) {
        return;
    } else if (event->kind == RECORD_PYTHON_TIMER) {
        thread->account.shares_samples = true;
        /* Without perf it is a thread like any other. */
        thread->account.is_timed = thread->account.is_probed = session->has_switches;
    } else {
        g_autofree char *name = place_record_name(event->body.at, cursor_left(&event->body));
        python_name_thread(session, thread, name, event->time);
    }
}

const RuntimeHandler python_tracer_handler = {
    .subject = "Python frames",
    .first_kind = RECORD_PYTHON_PLACE,
    .last_kind = RECORD_PYTHON_TIMER,
    .need = need_of_any_program,
    .option = "Python's frames",
    .open = open_tracer,
    .take = take,
    .limit_rate_hz = limit_rate_hz,
    .provides_frames = true,
};
