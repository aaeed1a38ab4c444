/* Decides when recording is on: --delay, --duration, --paused and --toggle-signal. */
#pragma once

#include "record/session/options.h"

typedef struct Control {
    const RecordOptions *options;
    bool is_on;
    uint64_t change_time; /* when it last went on or off */
    uint64_t resume_time; /* the end of the delay; UINT64_MAX if none is under way */
    uint64_t stop_time;   /* UINT64_MAX until it has first been on, and without a duration */
    uint64_t on_ns;       /* up to `change_time` */
} Control;

Control control_new(const RecordOptions *options, uint64_t time);

/* Moves on to `time`. A toggle also ends the delay. */
void control_update(Control *control, uint64_t time, bool is_toggled);

/* Returns when it next changes by itself, or UINT64_MAX. */
uint64_t control_deadline(const Control *control);

/* Returns for how long it has been on. */
uint64_t control_on_ns(const Control *control, uint64_t time);
