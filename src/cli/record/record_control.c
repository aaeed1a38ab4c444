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

bool parse_pids(const Option *option, const char *text, GError **error)
{
    GArray **pids = option->target;
    *pids = *pids ? *pids : g_array_new(false, false, sizeof(pid_t));
    guint earlier_count = (*pids)->len;
    /* pidof parts them with spaces, and pgrep with lines. */
    g_auto(GStrv) items = g_strsplit_set(text, ", \t\r\n", -1);
    for (char **item = items; *item; item++) {
        guint64 pid;
        if (**item && !g_ascii_string_to_unsigned(*item, 10, 1, INT_MAX, &pid, NULL))
            return fail_as(error, FAILURE_MISUSE,
                           "--%s takes a whole number from 1 for each process, not '%s'",
                           option->name, *item);
        if (**item)
            g_array_append_vals(*pids, &(pid_t){(pid_t)pid}, 1);
    }
    return (*pids)->len > earlier_count ||
           fail_as(error, FAILURE_MISUSE, "--%s was given no id of a process", option->name);
}

bool record_options_check(RecordOptions *options, GError **error)
{
    const Target *target = &options->target;
    int target_count = !!target->command + !!target->pids + !!target->cgroup;
    const char *problem = NULL;
    if (!target_count)
        problem = "no command to record; try: kymo record -- ./my-program";
    else if (target_count > 1)
        problem = target->cgroup ? "give only one of --cgroup, -p and a command"
                                 : "give either -p or a command, not both";
    else if (target_is_running(target) && options->sampler == SAMPLER_TIMER)
        problem =
            "a running process needs the perf sampler or ptrace, as timers cannot be put into it";
    else if (target->omits_children && (target->cgroup || target->waits_for_all))
        problem = target->cgroup ? "--cgroup records all of its processes; leave out --no-children"
                                 : "give either --no-children or --wait-for-all, not both";
    else if (options->counters && options->sampler > SAMPLER_PERF)
        problem = options->sampler == SAMPLER_TIMER
                      ? "--counters needs the perf sampler; leave out --sampler timer"
                      : "--counters needs the perf sampler; leave out --sampler ptrace";
    else if (g_str_equal(options->output_path, "-"))
        problem = "cannot record to standard output, which is the program's; give -o a file name";
    else if (options->starts_paused && options->delay_ns)
        problem = "give either --paused or --delay, not both";
    if (options->starts_paused && !options->toggle_signal)
        options->toggle_signal = SIGUSR2;
    return !problem || fail_as(error, FAILURE_MISUSE, "%s", problem);
}
