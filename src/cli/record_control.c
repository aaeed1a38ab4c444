/* Parses times and signals, checks that options agree, and lists counters. */
#include "cli/record_control.h"

#include "base/clock.h"
#include "format/failure.h"
#include "record/counters.h"
#include "ui/screen.h"
#include "ui/text_table.h"

#include <signal.h>
#include <string.h>

#define MAX_SPAN_SECONDS (365 * 24 * 3600.0)

bool parse_duration(const Option *option, const char *text, GError **error)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},  {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3},
                 {"s", 1}, {"m", 60},    {"min", 60},  {"h", 3600}};
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    for (size_t i = 0; unit != text && i < G_N_ELEMENTS(units); i++) {
        double seconds = number * units[i].seconds;
        if (g_str_equal(unit, units[i].name) && seconds >= option->least &&
            seconds <= MAX_SPAN_SECONDS) {
            *(uint64_t *)option->target = (uint64_t)(seconds * NS_PER_SECOND + 0.5);
            return true;
        }
    }
    return fail_as(error, FAILURE_MISUSE,
                   "--%s takes a time from %gms to a year, such as 2s, 300ms or 10m, not '%s'",
                   option->name, option->least * 1e3, text);
}

static int signal_number(const char *text)
{
    g_autofree char *upper = g_ascii_strup(text, -1);
    const char *name = upper + (g_str_has_prefix(upper, "SIG") ? strlen("SIG") : 0);
    for (int number = 1; number <= SIGRTMAX; number++) {
        g_autofree char *digits = g_strdup_printf("%d", number);
        g_autofree char *real_time = g_strdup_printf("RTMIN+%d", number - SIGRTMIN);
        if (g_str_equal(text, digits) || g_strcmp0(name, sigabbrev_np(number)) == 0 ||
            g_str_equal(name, real_time) || (number == SIGRTMIN && g_str_equal(name, "RTMIN")))
            return number;
    }
    return 0;
}

bool parse_toggle_signal(const Option *option, const char *text, GError **error)
{
    static const int spare[] = {SIGUSR1,   SIGUSR2, SIGHUP, SIGQUIT, SIGALRM, SIGPROF,
                                SIGVTALRM, SIGURG,  SIGPWR, SIGIO,   SIGWINCH};
    int number = signal_number(text);
    bool is_spare = number >= SIGRTMIN;
    for (size_t i = 0; i < G_N_ELEMENTS(spare); i++)
        is_spare |= number == spare[i];
    *(int *)option->target = number;
    return is_spare || fail_as(error, FAILURE_MISUSE,
                               "--%s takes a signal that has no other job, such as USR1, USR2 or "
                               "RTMIN+1, not '%s'",
                               option->name, text);
}

bool record_options_check(RecordOptions *options, GError **error)
{
    const char *problem = NULL;
    if (!options->command && !options->attach_pid)
        problem = "no command to record; try: kymo record -- ./my-program";
    else if (options->command && options->attach_pid)
        problem = "give either -p or a command, not both";
    else if (options->attach_pid && options->sampler == SAMPLER_TIMER)
        problem = "-p needs the perf sampler, as timers cannot be put into a running process";
    else if (options->counters && options->sampler == SAMPLER_TIMER)
        problem = "--counters needs the perf sampler; leave out --sampler timer";
    else if (g_str_equal(options->output_path, "-"))
        problem = "cannot record to standard output, which is the program's; give -o a file name";
    else if (options->starts_paused && options->delay_ns)
        problem = "give either --paused or --delay, not both";
    if (options->starts_paused && !options->toggle_signal)
        options->toggle_signal = SIGUSR2;
    return !problem || fail_as(error, FAILURE_MISUSE, "%s", problem);
}

bool print_counters(GError **error)
{
    static const ResultColumn columns[] = {
        {"counter", CELL_TEXT}, {"unit", CELL_TEXT}, {"counts", CELL_TEXT, .look = LOOK_MINOR}};
    g_autoptr(GArray) names = counters_available(error);
    if (!names)
        return false;
    g_autoptr(Result) result = result_new(WITH_COUNT(columns));
    for (guint i = 0; i < names->len; i++) {
        const CounterName *name = &g_array_index(names, CounterName, i);
        result_add_row(
            result, (Cell[]){cell_text(name->name), cell_text(name->unit), cell_text(name->doc)});
    }
    Screen screen = screen_for(stdout);
    text_table_print(&screen, result);
    if (!counters_have_hardware())
        screen_paragraph(&screen, STYLE_DIM, "",
                         "This machine has no PMU, so it cannot count cycles, instructions or "
                         "cache misses.");
    return true;
}
