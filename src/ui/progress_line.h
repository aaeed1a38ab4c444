/* Shows the progress of long work on standard error, if that is a terminal. */
#pragma once

#include "util/progress.h"

#include <stdbool.h>

typedef struct ProgressLine {
    Progress progress;
    uint64_t next_draw_time; /* 0 until the work begins */
    bool is_shown;
} ProgressLine;

ProgressLine progress_line_new(void);

/* Call before printing anything else. */
void progress_line_clear(ProgressLine *line);
