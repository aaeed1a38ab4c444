/* Draws and erases the progress line. */
#include "ui/progress_line.h"

#include "base/clock.h"
#include "ui/screen.h"

#include "util/printable.h"

#include <unistd.h>

#define FIRST_DRAW_DELAY_NS (300 * NS_PER_MS)
#define DRAW_INTERVAL_NS (100 * NS_PER_MS)

static void update(Progress *progress, const char *activity, uint64_t done, uint64_t total)
{
    ProgressLine *line = (ProgressLine *)progress;
    uint64_t now = clock_now_ns();
    if (!line->next_draw_time)
        line->next_draw_time = now + FIRST_DRAW_DELAY_NS;
    if (now < line->next_draw_time)
        return;
    line->next_draw_time = now + DRAW_INTERVAL_NS;
    /* A job in the background must not write over the prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (!isatty(STDERR_FILENO) || (foreground > 0 && foreground != getpgrp()))
        return;
    Screen screen = screen_for(stderr);
    g_autofree char *name = printable(activity);
    g_autofree char *text =
        g_strdup_printf("kymo: %3.0f%% %s", total ? 100.0 * (double)done / (double)total : 0, name);
    g_autofree char *fitted = screen_fit(&screen, text, screen.width - 1);
    fprintf(stderr, "\r%s\033[K", fitted);
    line->is_shown = true;
}

ProgressLine progress_line_new(void)
{
    return (ProgressLine){{update}};
}

void progress_line_clear(ProgressLine *line)
{
    if (line->is_shown)
        fputs("\r\033[K", stderr);
    *line = progress_line_new();
}
