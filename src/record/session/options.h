/* What the user asks of a recording. */
#pragma once

#include "record/session/rank.h"
#include "record/session/target.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    DEFAULT_RATE_HZ = 999,
    MAX_SOURCE_FLAGS = 32,
    MAX_RATE_HZ = 50000,
    DEFAULT_INTERVAL_NS = 200 * 1000 * 1000,
    MIN_STACK_COPY_BYTES = 1024,
    MAX_STACK_COPY_BYTES = 65528, /* the kernel's limit */
};

typedef enum SamplerChoice {
    SAMPLER_AUTO,
    SAMPLER_PERF,
    SAMPLER_TIMER,
    SAMPLER_PTRACE
} SamplerChoice;

/* A file is finished, or could not be. */
typedef struct FileNews {
    const char *path;
    const char *glob;    /* for a shell: it and its kin */
    const char *problem; /* or NULL */
    bool is_last;
    int fd; /* reads the file back during the call; or -1 */
} FileNews;

typedef struct RecordOptions {
    Target target;

    /* What */
    bool omits_cpu;
    bool keeps_interpreter; /* its native frames, among those of its language */
    int rate_hz;
    int sampler;             /* a SamplerChoice */
    int stack_bytes;         /* 0: as much as the rings have room for */
    const char *counters;    /* as the user listed them, or NULL */
    const char *event_kinds; /* likewise */
    uint64_t interval_ns;    /* between rows of resource use */
    int heap_interval_bytes; /* 0: no heap; 1: every block */
    uint64_t lock_threshold_ns;
    GPtrArray *trace_patterns; /* or NULL */
    uint64_t trace_threshold_ns;
    const char *flags[MAX_SOURCE_FLAGS + 1]; /* the names of the sources' own that were given */
    bool keeps_archive;

    /* When */
    bool starts_paused;
    int toggle_signal; /* or 0 */
    uint64_t delay_ns;
    uint64_t duration_ns; /* 0: until the program ends */

    /* Into which files */
    const char *output_path;
    uint64_t rotate_ns; /* 0: one file */
    uint64_t last_ns;   /* 0: all is kept */
    uint64_t last_bytes;
    int dump_signal; /* or 0 */
    int keep_count;  /* 0: no file is removed */
    const char *comment;
    GPtrArray *tags; /* of "KEY=VALUE", or NULL */
    Rank rank;
    void (*on_file)(const FileNews *news); /* or NULL */
    /* A file has got its name. `diversion` is as output_diversion gives it. It may be NULL. */
    void (*on_named)(const char *path, const char *diversion);
} RecordOptions;
