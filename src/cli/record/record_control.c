/* Parses signals, and checks that options agree. */
#include "cli/record/record_control.h"

#include "util/failure.h"

#include <signal.h>
#include <string.h>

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
    if (!options->target.command && !options->target.running_pid)
        problem = "no command to record; try: kymo record -- ./my-program";
    else if (options->target.command && options->target.running_pid)
        problem = "give either -p or a command, not both";
    else if (options->target.running_pid && options->sampler == SAMPLER_TIMER)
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
