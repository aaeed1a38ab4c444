/* Finds the runtime's library, and sets the variables that load it. */
#include "record/runtime_preload.h"

#include "format/failure.h"
#include "format/notes.h"
#include "record/java_tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct Explanation {
    const char *cause;
    const char *remedy;
} Explanation;

static const Explanation explanations[OBSTACLE_COUNT] = {
    [OBSTACLE_NONE] = {"did not load kymo's runtime",
                       "check that it starts, and that 'ulimit -v' leaves it 50 MB to spare"},
    [OBSTACLE_STATIC] = {"is statically linked",
                         "link it dynamically; for CPU time, --sampler perf also reaches it"},
    [OBSTACLE_PRIVILEGED] = {"is set-uid or has other privileges",
                             "record it as its owner, or record a plain copy"},
    [OBSTACLE_ARCHITECTURE] = {"is built for another architecture", "build it for this one"},
    [OBSTACLE_OTHER_LIBC] = {"is built for another C library", "build it with glibc"},
    [OBSTACLE_NO_ACCESS] = {"ran as another user or in a sandbox",
                            "run kymo as that user, inside the sandbox"},
    [OBSTACLE_NO_ROOM] = {"ran with too little address space for kymo's runtime",
                          "raise its 'ulimit -v' to 128 MB"},
};

void warn_of_obstacle(Writer *writer, Obstacle obstacle, const char *program, const char *subjects)
{
    note_warning(writer, "%s %s, so kymo cannot see its %s; %s", program,
                 explanations[obstacle].cause, subjects, explanations[obstacle].remedy);
}

char *runtime_library_find(GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    if (!program)
        return NULL;
    g_autofree char *path = g_canonicalize_filename("../../lib/libkymo-runtime.so", program);
    if (access(path, R_OK) == 0)
        return g_steal_pointer(&path);
    fail(error, "cannot read kymo's runtime, %s: %s; build or install kymo again", path,
         g_strerror(errno));
    return NULL;
}

bool runtime_preload(Session *session, Channel *channel, int channel_id, const char *subjects,
                     int *library_fd, Obstacle *obstacle, GError **error)
{
    g_autofree char *library = runtime_library_find(error);
    if (!library)
        return false;
    /* LD_PRELOAD and -agentpath have no way to quote these. */
    *library_fd = strpbrk(library, " :$=") ? open(library, O_RDONLY | O_CLOEXEC) : -1;
    if (*library_fd >= 0)
        g_snprintf(channel->runtime_path, PATH_MAX, "/proc/%d/fd/%d", getpid(), *library_fd);
    else
        g_strlcpy(channel->runtime_path, library, PATH_MAX);

    const char *name = session->options->command[0];
    char found[PATH_MAX];
    *obstacle =
        obstacle_of_program(AT_FDCWD, find_program(name, g_getenv("PATH"), found, sizeof found));
    if (*obstacle != OBSTACLE_NONE)
        warn_of_obstacle(session->writer, *obstacle, name, subjects);
    if (!obstacle_allows_preload(*obstacle))
        return true;
    if (session->java)
        session->command = java_command(session->java, channel->runtime_path);
    const char *others = g_environ_getenv(session->environment, "LD_PRELOAD");
    g_autofree char *libraries = g_strjoin(":", channel->runtime_path, others, NULL);
    g_autofree char *id = g_strdup_printf("%d", channel_id);
    session->environment = g_environ_setenv(session->environment, "LD_PRELOAD", libraries, true);
    session->environment = g_environ_setenv(session->environment, CHANNEL_VARIABLE, id, true);
    return true;
}
