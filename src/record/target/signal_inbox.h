/* Turns every signal that a process can survive into something to read. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct SentSignal {
    int number;
    int code;
    pid_t sender; /* 0 for the kernel, and for a process in an outer namespace */
    uid_t sender_uid;
    uint64_t value; /* as given to sigqueue */
} SentSignal;

enum { LIBC_SIGNAL_COUNT = 2 };

typedef struct SignalInbox {
    int fd; /* readable when a signal has come */

    /* What a child must get back. */
    sigset_t mask;
    struct sigaction child_action;
    uint64_t libc_actions[LIBC_SIGNAL_COUNT][4]; /* as the kernel has them */
} SignalInbox;

/* Call before any thread is started. The signals stay blocked for the life of the process, except
 * for a fault that has a handler: that handler must begin with signal_inbox_divert. */
bool signal_inbox_open(SignalInbox *inbox, GError **error);
void signal_inbox_close(SignalInbox *inbox);

/* Returns false if no signal is waiting. */
bool signal_inbox_take(const SignalInbox *inbox, SentSignal *signal);

/* Returns false for a fault of this process, abort and raise included. A signal that was only sent
 * to it goes into the inbox. Async-signal-safe. */
bool signal_inbox_divert(const siginfo_t *info);

/* Stops the process by that signal, unless SIGCONT is waiting, and returns once it is continued.
 * Returns false if the kernel dropped the signal, as it does in an orphaned group. */
bool signal_inbox_stop_process(int number);

/* Gives a forked child the mask and the actions from before signal_inbox_open. */
void signal_inbox_restore(const SignalInbox *inbox);
