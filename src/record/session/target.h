/* What is being recorded. Exactly one of the first three members is set. */
#pragma once

#include <stdbool.h>

typedef struct Target {
    char **command;         /* that the recorder starts */
    int running_pid;        /* that it attaches to */
    struct EventHost *host; /* a program that has started the recorder */
    bool omits_children;
} Target;
