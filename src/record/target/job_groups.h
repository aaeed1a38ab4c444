/* The job's process group, the program's, and which of them has the terminal.
 *
 * Where the recorder leads the job's group, the program would have led it. So a group that the
 * program leads stands for the job's: the job is then "split", and the two are kept as one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct JobGroups {
    pid_t job;
    pid_t program;  /* the same, unless the job is split */
    bool leads_job; /* the recorder does, or the `kymo watch` that started it */
    bool leads_session;
    int terminal_fd;   /* -1 unless the recorder leads the job, and has a terminal */
    pid_t terminal_to; /* which of the two groups gets the terminal when the job has it */
} JobGroups;

JobGroups job_groups_open(void);
void job_groups_close(JobGroups *groups);

bool job_groups_are_split(const JobGroups *groups);

/* Whether the recorder, or the `kymo watch` that started it, is the child of a shell with job
 * control. */
bool job_groups_are_under_shell(const JobGroups *groups);

/* Whether the program should lead a group from the start. */
bool job_groups_should_split(const JobGroups *groups);

/* Notes that the program leads a group. */
void job_groups_split(JobGroups *groups, pid_t program);

/* Returns the terminal's foreground group, or -1. */
pid_t job_groups_foreground(const JobGroups *groups);

/* Gives the terminal to `group`, now and whenever the job gets it. Returns false, and does
 * nothing, if the job is in the background. */
bool job_groups_give_terminal(JobGroups *groups, pid_t group);

/* Passes on a terminal that the shell has given to the job. Returns whether to call it again
 * soon: a shell sends no signal when it brings a running job to the foreground. */
bool job_groups_tend_terminal(JobGroups *groups);
