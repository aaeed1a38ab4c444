/* Finds the runtime's library, and sets the variables that load it. */
#include "record/link/runtime_preload.h"

#include "channel/preload.h"
#include "format/notes.h"
#include "stacks/proc_folder.h"
#include "util/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct Explanation {
    const char *cause;
    const char *remedy;
    const char *loss; /* or NULL for all that the runtime was to record */
    bool is_of_timer;
} Explanation;

static const Explanation explanations[SKIP_REASON_COUNT] = {
    [SKIP_NONE] = {"did not load kymo's runtime",
                   "check that it starts, and that 'ulimit -v' leaves it 50 MB to spare"},
    [SKIP_STATIC] = {"is statically linked", "link it dynamically"},
    [SKIP_VALGRIND] = {"is valgrind, which would take the runtime's work for the program's",
                       "record the program without valgrind"},
    [SKIP_PRIVILEGED] = {"is set-uid or has other privileges",
                         "record it as its owner, or record a plain copy"},
    [SKIP_UNREADABLE] = {"could not be read", "make it readable, and check 'ulimit -n'"},
    [SKIP_ARCHITECTURE] = {"is built for another architecture", "build it for this one"},
    [SKIP_OTHER_LIBC] = {"is built for another C library", "build it with glibc"},
    [SKIP_OLD_LIBC] = {"has a glibc of its own that is older than 2.35", "run it with a newer one"},
    [SKIP_NO_LIBC] = {"does not use the C library", "for Go, build it with cgo"},
    [SKIP_NO_ACCESS] = {"ran as another user or in a sandbox",
                        "run kymo as that user, inside the sandbox"},
    [SKIP_NO_ROOM] = {"ran with too little address space for kymo's runtime",
                      "raise its 'ulimit -v' to 128 MB"},
    [SKIP_LONG_COMMAND] = {"had a command line with no room for kymo's two variables",
                           "shorten it, or raise 'ulimit -s'"},
    [SKIP_OTHER_RECORDER] = {"was recorded by another kymo, inside this one",
                             "give the inner kymo these options instead"},
    [SKIP_INHERITED_FILTER] = {"ran a program under its own seccomp filter", "turn its sandbox off",
                               "that program's %s"},
    [SKIP_OWN_FILTER] = {"installed a seccomp filter that forbids calls of kymo's runtime",
                         "turn its sandbox off", "all of its %s from then on"},
    [SKIP_OWN_DISPATCH] = {"intercepts its own system calls", "turn that off",
                           "its %s from then on"},
    [SKIP_SHARED_THREAD] = {"called clone with CLONE_VM and no thread state of its own",
                            "add CLONE_VFORK, or use pthread_create",
                            "the calls that it makes from then on"},
    [SKIP_NO_CLOCK] = {"turned off the cycle counter", "leave it on", "its %s from then on"},
    [SKIP_NO_TIMER] = {"had threads that got no CPU timer",
                       "raise its 'ulimit -i' to 8 for each thread, and let it call timer_create",
                       "their CPU stacks", true},
    [SKIP_TRACED] = {"had a debugger or tracer, which would notice the timer's signal",
                     "record it without that", "its CPU stacks", true},
};

void warn_of_skip(Writer *writer, SkipReason skip_reason, const char *program, const char *subjects)
{
    const Explanation *explanation = &explanations[skip_reason];
    bool lacks_cpu = strstr(subjects, "CPU time");
    if (explanation->is_of_timer && !lacks_cpu)
        return;
    g_autoptr(GString) loss = g_string_new(explanation->loss ? explanation->loss : "its %s");
    g_string_replace(loss, "%s", subjects, 1);
    note_warning(writer, "%s %s, so kymo cannot see %s; %s%s", program, explanation->cause,
                 loss->str, explanation->remedy,
                 lacks_cpu ? ", or for CPU time leave out --sampler timer" : "");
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

bool runtime_preload(Session *session, Channel *channel, int *library_fd, SkipReason *skip_reason,
                     GError **error)
{
    g_autofree char *library = runtime_library_find(error);
    if (!library)
        return false;
    /* LD_PRELOAD and -agentpath have no way to quote these. */
    *library_fd = strpbrk(library, " :$=") ? open(library, O_RDONLY | O_CLOEXEC) : -1;
    g_autofree char *link = *library_fd >= 0 ? proc_path(getpid(), 0, "fd/%d", *library_fd) : NULL;
    g_strlcpy(channel->runtime_path, link ? link : library, PATH_MAX);

    const char *name = session->options->target.command[0];
    char found[PATH_MAX];
    ProgramFacts program =
        inspect_program(AT_FDCWD, find_program(name, g_getenv("PATH"), found, sizeof found));
    *skip_reason = program.skip_reason;
    if (*skip_reason != SKIP_NONE ||
        preload_would_be_listed(&program, session->options->target.command, session->environment))
        return true;
    g_auto(GStrv) own = session->environment;
    g_autofree void *room = g_malloc(preload_environment_bytes(channel, own));
    session->environment = g_strdupv(preload_environment(channel, &program, own, room));
    return true;
}
