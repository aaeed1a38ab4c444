/* Lists the processes of the target as /proc and the cgroup's files show them now. */
#pragma once

#include "record/session/session.h"

typedef struct RunningProcess {
    pid_t pid;
    pid_t parent; /* or 0, if that is not of the target */
} RunningProcess;

/* Returns an array of RunningProcess, in which parents come before their children. It has those that
 * are known already, and their descendants. */
GArray *running_processes(const Session *session);

/* Returns the pids in a cgroup and those below it, less zombies and kymo; or NULL with errno set. */
GArray *cgroup_processes(const char *folder);

/* Returns the CPU time that the kernel has counted for a running target since some moment in the past,
 * with that of processes which have ended; or 0 if it cannot tell. */
uint64_t running_cpu_ns(const Session *session);

/* Takes in a thread that was running before the recording began or before its process joined the
 * target. The time that it has used so far is in no row. */
Thread *session_take_in_running(Session *session, RunningProcess process, pid_t tid, uint64_t time);
