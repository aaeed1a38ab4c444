/* What the sources of one recording share, and what a source is. */
#pragma once

#include "record/options.h"
#include "record/tasks.h"

typedef struct Session {
    const RecordOptions *options;
    char **environment; /* the program's; a source may change it when it opens */
    Writer *writer;
    Resolver *resolver;
    Ledger *ledger;
    Tasks *tasks;
    SamplerChoice sampler; /* the one that has opened; SAMPLER_AUTO while none has */
    int poll_fd;
    uint64_t drain_delay_ns; /* see session_drain_within */
} Session;

/* One kind of data. To add one, write its file and list it in sources.c. */
typedef struct Source {
    bool (*is_wanted)(const Session *session);
    /* Called before the program starts. Returns the source's state, or NULL on failure. */
    void *(*open)(Session *session, GError **error);
    /* Records all that happened up to `time`. It must not block. */
    void (*drain)(void *state, uint64_t time);
    /* Called after the last drain, or when the start or the recording has failed. */
    void (*close)(void *state);
    /* May be NULL. If it gives true after a failed open, recording goes on without the source. */
    bool (*is_optional)(const Session *session);
} Source;

/* In the order in which they are opened and drained. It ends with NULL. */
extern const Source *const all_sources[];

/* Has the sources drained whenever `fd` has news. */
void session_watch(Session *session, int fd);

/* During a drain, asks that the next one come within `delay_ns`. */
void session_drain_within(Session *session, uint64_t delay_ns);
