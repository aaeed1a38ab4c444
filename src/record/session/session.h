/* What the sources of one recording share, and what a source is. */
#pragma once

#include "base/clock.h"
#include "record/cpu/ledger.h"
#include "record/session/observers.h"
#include "record/session/options.h"
#include "stacks/proc_folder.h"

#include <sys/resource.h>

#define ALERT_DRAIN_DELAY_NS (10 * NS_PER_MS)
#define IDLE_DRAIN_DELAY_NS (100 * NS_PER_MS)
#define FLUSH_INTERVAL_NS (500 * NS_PER_MS)
#define LATE_ROW_MARGIN_NS (100 * NS_PER_MS)
#define MAX_BACKDATING_NS (80 * NS_PER_MS) /* rows must not fall behind the watermark */
#define NAMING_WAIT_NS (100 * NS_PER_MS)

typedef struct Session {
    const RecordOptions *options;
    char **environment; /* the program's; a source may change it when it opens */
    char **command;     /* likewise, what is run in place of the options' command; or NULL */
    Writer *writer;
    Resolver *resolver;
    Ledger *ledger;
    Tasks *tasks;
    struct KernelFrames *kernel_frames; /* NULL unless the user may see the kernel's functions */
    CpuObservers observers;
    uint64_t period_ns; /* between two of perf's samples; 0 if CPU time is not sampled */
    int cpu_limit;      /* above the number of any processor; 0 for this machine's */
    bool has_switches;  /* perf is open, and tells of each switch, task and mapping */
    bool sees_kernel;   /* it samples the kernel too */
    bool lacks_kernel;  /* it may not sample the kernel, and the other samplers make up for that */
    bool has_timers;    /* the runtime is preloaded, and sets them in the programs that it enters */
    bool has_zones;     /* so each brief wait must keep its time, to be told to a span */
    bool has_debugger;  /* some process of the program traces another */
    bool has_task_news; /* there are tasks that the runtime will not tell of */
    bool may_miss_stop; /* SIGCHLD may not have told that the program was stopped */
    bool is_in_storm;   /* of processes: drains come by the clock, and not for `session_watch` */
    int poll_fd;
    uint64_t drain_delay_ns; /* see session_drain_within */
    uint64_t alert_end;      /* see session_stay_alert */
    pid_t root_pid;          /* of the program, or the first one, once it is known */
    GArray *attached;        /* the pids of -p that can be recorded; or NULL */
    GArray *own_children;    /* those that the recorder had before the program; or NULL */
    bool is_attaching;       /* the threads that begin now were there before */
    /* While this is set, sources take their records, and the writer drops their rows. It changes
     * only between two drains, after the sources have settled with `is_pausing` set. */
    bool is_paused;
    bool is_pausing;
    bool is_ending;       /* the sources are settling for the last time, and will then be closed */
    bool asks_toggle;     /* set in a drain, to pause or resume after it */
    bool asks_dump;       /* likewise, to have the window of --last written */
    bool has_forgotten;   /* under --last, rows have been dropped, and the rest sum to no total */
    bool was_paused;      /* at any time */
    GArray *toggle_times; /* of the latest pauses and resumptions; or NULL */
    GPtrArray *counters;  /* of Counter */
} Session;

/* One kind of data. It is listed in record/sources.c. */
typedef struct Source {
    /* Called before the program starts. Returns the source's state, or NULL on failure. */
    void *(*open)(Session *session, GError **error);
    /* Called after the last drain, or when the start or the recording has failed. */
    void (*close)(void *state);

    /* The rest may be NULL. */
    bool (*is_wanted)(const Session *session);
    /* Comes before any source opens, so it alone may start a helper: that would take perf's events. */
    bool (*check)(const Session *session, GError **error);
    /* If it gives true after a failed open, recording goes on without the source. */
    bool (*is_optional)(const Session *session);
    /* Records all that happened up to `time`. It must not block. */
    void (*drain)(void *state, uint64_t time);
    /* Called once all sources are open and `root_pid` is set. */
    bool (*start)(void *state, GError **error);
    /* Writes what it has held back up to `time`, that of the last drain: before each flush, pause
     * and resumption, and before the sources close. */
    void (*settle)(void *state, uint64_t time);
    /* One of the run's processes has ended, and can still be read. `usage` includes its children. */
    void (*reaping)(void *state, pid_t pid, const struct rusage *usage);
    /* The recorder is about to be stopped by job control, or has been continued. */
    void (*stopping)(void *state, bool is_stopping);
    /* Renews the lease of each stack that it keeps from one settling to the next. */
    void (*renew_stacks)(void *state, StackWriter *stacks);
    /* Whether a program has code that moves between stacks, where perf's copy cannot follow. */
    bool (*switches_stacks)(const Binary *program);
    /* It is closed after the others, which may tell of the ends of tasks as they close. */
    bool closes_last;
} Source;

/* In the order in which they are opened and drained. It ends with NULL. */
extern const Source *const all_sources[];

/* Whether a process is to be recorded: under --no-children, only the named ones are. */
static inline bool session_follows(const Session *session, pid_t pid)
{
    return !session->options->target.omits_children || pid == session->root_pid ||
           ids_have(session->attached, pid);
}

/* Whether the user has given one of the sources' own flags. */
bool session_has_flag(const Session *session, const char *name);

/* Returns `stack` with [kernel] on top, and then the system call if `call` is the number of one. */
uint32_t session_label_kernel(const Session *session, uint32_t stack, int call);

/* Pauses the recording, or resumes it. */
void session_toggle_pause(Session *session, uint64_t time);

/* Cuts a span down to what was recorded of it: it gets the start of the first such part, and their
 * whole length. Returns false if there is none. A table that does this says `ignores_pause`. */
bool session_clip_to_recorded(const Session *session, uint64_t *start, uint64_t *length_ns);

/* For a source that needs the preloaded runtime: fails if the program is running already.
 * `option` is the one that asked for the source. */
bool session_may_preload(const Session *session, const char *option, GError **error);

/* Has the sources drained whenever `fd` has news. */
void session_watch(Session *session, int fd);

/* During a drain, asks that the next one come within `delay_ns`. */
void session_drain_within(Session *session, uint64_t delay_ns);

/* Says that the program may do what must be read at once, such as wait, until the time `end`. */
void session_stay_alert(Session *session, uint64_t end);

/* Returns how long the recorder may rest at `time`. On a full machine each wake-up takes a processor
 * from the program, so the rests grow for as long as nothing has called for an alert. */
uint64_t session_rest_ns(const Session *session, uint64_t time);
