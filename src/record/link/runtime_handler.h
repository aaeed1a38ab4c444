/* The recorder's half of a source that runs inside the program. See docs/runtime.md. */
#pragma once

#include "channel/records.h"
#include "record/link/tick_clock.h"
#include "record/session/session.h"

/* One record. Those of all threads come in the order of time. */
typedef struct RuntimeEvent {
    RecordKind kind;
    uint64_t time;
    uint64_t ticks;     /* the same moment, as runtime_now gave it */
    double ns_per_tick; /* see runtime_ns_since */
    uint32_t process;   /* ids, for the columns of those names */
    uint32_t thread;
    uint32_t stack; /* the id of the stack that the record's token stood for, or 0 */
    Cursor body;    /* padded to a multiple of 8 bytes; the program may have written anything */
    pid_t pid;
    pid_t tid;
    bool is_forked;       /* the process began as a copy of another */
    AddressSpace *space;  /* has only the code that stacks have passed through */
    void **process_state; /* the handler's own, for this process; NULL at first */
    void **thread_state;
    struct Ring *ring; /* for ring_answer */
} RuntimeEvent;

/* How long before the event `ticks` was. */
static inline uint64_t runtime_ns_since(const RuntimeEvent *event, uint64_t ticks)
{
    return (uint64_t)((double)(event->ticks - MIN(ticks, event->ticks)) * event->ns_per_tick);
}

/* Records of one thread that lie side by side. They have not been checked. */
typedef struct RecordRun {
    Cursor records;
    uint64_t last_ticks; /* no later record may be taken */
    const TickClock *clock;
    uint64_t time; /* of the last record that was taken; none may get an earlier one */
    uint32_t process;
    uint32_t thread;
    void *process_state;
    void *thread_state;
    const uint32_t *stacks; /* by token; NULL if a stack is not to be used as it is */
} RecordRun;

/* An option of `kymo record` that takes no value, and asks for its source. */
typedef struct SourceFlag {
    const char *name;
    const char *help;
    bool is_in_all; /* --all gives it */
} SourceFlag;

enum { MAX_HANDLER_FLAGS = 2 };

typedef enum SourceNeed {
    NEED_NOTHING,
    NEED_CHANNEL, /* it takes what comes, but the runtime is not preloaded for its sake */
    /* The runtime is preloaded, and runtime_wants is true for its kinds. It is no loss where the
     * runtime cannot go. */
    NEED_PRELOAD_IF_ABLE,
    NEED_PRELOAD, /* likewise, but that is a warning, and the run fails if it can go nowhere */
} SourceNeed;

/* For what is recorded by default. A sampler that works from outside, asked for by name, loads nothing. */
SourceNeed need_of_any_program(const Session *session);

/* It is listed in record/sources.c. */
typedef struct RuntimeHandler {
    const char *subject; /* what goes missing where the runtime cannot reach, such as "heap" */
    RecordKind first_kind;
    RecordKind last_kind;
    /* Declares its tables and sets its settings, before the program starts. Returns its state. */
    void *(*open)(Session *session, ChannelSettings *settings);
    void (*take)(void *state, RuntimeEvent *event);

    /* The rest may be left out. */
    SourceFlag flags[MAX_HANDLER_FLAGS];
    SourceNeed (*need)(const Session *session); /* asked only if none of the flags is given */
    const char *option; /* that asks for it, for messages, if it has no flag */
    /* Refuses a run that it can tell will be in vain, before anything is started. */
    bool (*check)(const Session *session, GError **error);
    void (*close)(void *state);
    /* These get a state that is not NULL, after its owner's last event. */
    void (*forget_process)(void *state, void *process_state);
    void (*forget_thread)(void *state, void *thread_state);
    /* Comes just before forget_process, for rows that need the time. */
    void (*end_process)(void *state, void *process_state, uint64_t time);
    /* Comes after each run of events, for a handler that takes them in batches. */
    void (*catch_up)(void *state);
    /* Follows the name of a process that has state and outlives the recording. */
    const char *survivor_warning;
    /* For records that come too fast to take one by one: it is offered each of its kinds, with what
     * follows, and returns how many bytes it has taken. If none, `take` gets one. */
    size_t (*take_run)(void *state, RecordRun *run);
    void (*settle)(void *state, uint64_t time); /* as Source.settle */
    /* Returns the command to run with the runtime, which lives as long as the state; or NULL. */
    char **(*edit_command)(void *state, const char *runtime_path);
    int (*limit_rate_hz)(char *const *command, int rate_hz); /* lowers the default rate */
    /* The kinds that it does not get while the recording is paused. It ends with 0. */
    const RecordKind *dropped_in_pause;
    bool keeps_stacks; /* it needs an event's stack after its rows have been settled */
    /* It is a frame provider's source. Its records decide how stacks are placed, so they are read
     * before any later sample, and their own stacks are not placed. */
    bool provides_frames;
} RuntimeHandler;

enum { MAX_RUNTIME_HANDLERS = 16 };

/* It ends with NULL. */
extern const RuntimeHandler *const all_runtime_handlers[];
