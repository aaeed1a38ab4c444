/* What is being recorded. Exactly one of the first four members is set. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Target {
    char **command;         /* that the recorder starts */
    GArray *pids;           /* of running processes that it attaches to */
    const char *cgroup;     /* the folder of a group of those */
    struct EventHost *host; /* a program that has started the recorder */
    bool omits_children;
    bool waits_for_all;
} Target;

static inline bool target_is_running(const Target *target)
{
    return target->pids || target->cgroup;
}
