/* Starts the program exactly as the shell would have, and stands between it and the shell:
 * signals go down to it, and its status comes back. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

typedef struct Launch {
    pid_t pid; /* 0 before the start, and once the program has been reaped */
    bool has_started;
    int signal_fd;     /* readable when launch_relay_signals has work */
    int toggle_signal; /* these two are kept from the program; or 0 */
    int dump_signal;

    /* What the recorder changes for itself, and the program must get unchanged. */
    sigset_t signal_mask;
    struct sigaction child_action;
    struct rlimit file_limit;
} Launch;

/* Call before any thread is started. The signals stay blocked for the life of the process. */
bool launch_prepare(Launch *launch, int toggle_signal, int dump_signal, GError **error);
void launch_close(Launch *launch);

/* Returns once the program has been executed. Fails with FAILURE_NOT_FOUND or
 * FAILURE_NOT_EXECUTABLE where env(1) would exit with 127 or 126. */
bool launch_start(Launch *launch, char **command, char **environment, GError **error);

typedef struct SignalNews {
    bool child_changed;
    bool asked_to_stop;
    bool is_toggled; /* the toggle signal came an odd number of times */
    bool asks_for_dump;
} SignalNews;

/* Takes the signals that have come, and passes on those that the program did not get itself. */
SignalNews launch_relay_signals(const Launch *launch);
