/* What the user asks of a recording. */
#pragma once

#include "record/rank.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    DEFAULT_RATE_HZ = 999,
    MAX_RATE_HZ = 50000,
    DEFAULT_INTERVAL_NS = 200 * 1000 * 1000,
    MIN_STACK_COPY_BYTES = 1024,
    MAX_STACK_COPY_BYTES = 65528, /* the kernel's limit */
};

typedef enum SamplerChoice { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_TIMER } SamplerChoice;

/* A file is finished, or could not be. */
typedef struct FileNews {
    const char *path;
    const char *glob;    /* for a shell: it and its kin */
    const char *problem; /* or NULL */
    bool is_last;
} FileNews;

typedef struct RecordOptions {
    const char *output_path;
    char **command; /* NULL if `attach_pid` is given */
    int attach_pid;
    int rate_hz;
    int sampler;          /* a SamplerChoice */
    int stack_bytes;      /* 0: as much as the rings have room for */
    const char *counters; /* as the user listed them, or NULL */
    uint64_t interval_ns; /* between rows of resource use */
    uint64_t delay_ns;
    uint64_t duration_ns; /* 0: until the program ends */
    bool starts_paused;
    int toggle_signal; /* or 0 */
    bool omits_children;
    const char *comment;
#define ROWS_OPTION_FIELDS
#include "rows/all.inc"
#undef ROWS_OPTION_FIELDS
} RecordOptions;
