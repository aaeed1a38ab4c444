/* What the user asks of a recording. */
#pragma once

#include <stdbool.h>

enum {
    DEFAULT_RATE_HZ = 999,
    MAX_RATE_HZ = 50000,
    MIN_STACK_COPY_BYTES = 1024,
    MAX_STACK_COPY_BYTES = 65528, /* the kernel's limit */
};

typedef enum SamplerChoice { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_TIMER } SamplerChoice;

typedef struct RecordOptions {
    const char *output_path;
    char **command;
    int rate_hz;
    int sampler;     /* a SamplerChoice */
    int stack_bytes; /* 0: as much as the rings have room for */
#define ROWS_OPTION_FIELDS
#include "rows/all.inc"
#undef ROWS_OPTION_FIELDS
} RecordOptions;
