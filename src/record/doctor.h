/* Finds out what this machine lets this user record, by trying. */
#pragma once

#include <glib.h>

typedef enum Verdict {
    VERDICT_OK,
    VERDICT_LIMITED, /* recording works, with less in it */
    VERDICT_FAILED,  /* recording does not work */
} Verdict;

typedef struct Finding {
    const char *subject;
    Verdict verdict;
    char *detail;
    const char *remedy; /* "" if there is nothing to do */
} Finding;

/* Returns an array of Finding. */
GArray *doctor_examine(void);
