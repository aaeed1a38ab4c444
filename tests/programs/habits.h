/* What the programs share whose arguments choose among habits. Include it after case.h. */
#pragma once

#include <string.h>

enum { STATUS_UNSUPPORTED = 77 };

typedef struct Habit {
    const char *name;
    void (*run)(void);
} Habit;

/* test_differential.py finds a program's habits by this word. */
#define HABIT(name) \
    {               \
#name, name \
    }

/* Runs each habit that an argument names. The table ends with a row of zeroes. */
static inline int run_habits(const Habit *habits, char **arguments)
{
    setlinebuf(stdout);
    while (*++arguments) {
        const Habit *habit = habits;
        while (habit->name && strcmp(*arguments, habit->name) != 0)
            habit++;
        CHECK(habit->name);
        habit->run();
    }
    return 0;
}

/* Ends the program so that its test is skipped. */
static inline _Noreturn void unsupported(const char *need)
{
    fprintf(stderr, "needs %s", need);
    exit(STATUS_UNSUPPORTED);
}
