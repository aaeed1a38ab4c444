/* The schedule of a recording. */
#include "record/control.h"

#include <glib.h>

uint64_t control_on_ns(const Control *control, uint64_t time)
{
    return control->on_ns + (control->is_on ? time - control->change_time : 0);
}

static void flip(Control *control, uint64_t time)
{
    control->on_ns = control_on_ns(control, time);
    control->is_on = !control->is_on;
    control->change_time = time;
    control->resume_time = UINT64_MAX;
    if (control->options->duration_ns)
        control->stop_time = MIN(control->stop_time, time + control->options->duration_ns);
}

Control control_new(const RecordOptions *options, uint64_t time)
{
    Control control = {options, .change_time = time, .resume_time = UINT64_MAX,
                       .stop_time = UINT64_MAX};
    if (options->delay_ns)
        control.resume_time = time + options->delay_ns;
    else if (!options->starts_paused)
        flip(&control, time);
    return control;
}

void control_update(Control *control, uint64_t time, bool is_toggled)
{
    if (is_toggled || time >= control->resume_time)
        flip(control, time);
}

uint64_t control_deadline(const Control *control)
{
    return MIN(control->resume_time, control->stop_time);
}
