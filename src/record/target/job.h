/* Stands in for a child before the shell: signals go down to the child, and its stops come back.
 * "The terminal and signals" in docs/architecture.md has the reasons. */
#pragma once

#include "record/target/relay.h"
#include "record/target/witness.h"

typedef struct SignalNews {
    bool has_signal; /* any at all */
    bool child_changed;
    bool asked_to_stop;  /* by SIGINT or SIGTERM */
    bool asked_to_leave; /* by SIGHUP or SIGQUIT */
    bool is_toggled;     /* the toggle signal came an odd number of times */
    bool asks_for_dump;
} SignalNews;

typedef struct JobOptions {
    bool has_child;    /* one will be started */
    bool keeps_group;  /* the caller uses the terminal, so the child must share its group */
    int toggle_signal; /* these two are kept from the child; or 0 */
    int dump_signal;
    /* Called before the process stops, and after it is continued; or NULL. */
    void (*on_stop)(void *context, bool is_stopping);
    /* Whether the process has work although its child is stopped; or NULL. It then stops only
     * for a shell that is waiting to give its prompt. */
    bool (*has_work)(void *context);
    void *context;
} JobOptions;

typedef struct Job {
    JobOptions options;
    int fd; /* readable when job_tend has work */
    int timer_fd;
    pid_t child;         /* 0 before job_fork, and after job_end */
    bool is_interrupted; /* Ctrl-C came when there was no longer a child to get it */
    SignalInbox inbox;
    JobGroups groups;
    Witness in_job;
    Witness apart;
    Relay relay;
    SignalNews news;      /* not yet told */
    uint64_t stop_time;   /* when the child was first seen to be stopped; or 0 */
    int taken_stop;       /* the signal of a stop that was followed, until the child runs again */
    uint64_t resume_time; /* when to undo a Ctrl-Z in a session that has no shell; or 0 */
} Job;

/* Call before any thread is started, and do not move `job` afterwards. All signals stay blocked
 * for the life of the process. Call job_close even if this fails. */
bool job_open(Job *job, JobOptions options, GError **error);
void job_close(Job *job);

/* As fork. The child is in the right group, and has the signal mask and actions that the process
 * had before job_open. */
pid_t job_fork(Job *job);

/* Takes the signals that have come, and passes on those that the child did not get itself.
 * If the child has stopped, so does this process. */
void job_tend(Job *job);

/* Returns what has been learnt since the last call. */
SignalNews job_take_news(Job *job);

/* Call when the child has ended, before it is reaped. */
void job_end(Job *job);
