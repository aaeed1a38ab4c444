/* Holds each signal until it is clear who else got it, and then sends it to those who would have
 * got it without kymo and did not. */
#pragma once

#include "record/target/job_groups.h"
#include "record/target/signal_inbox.h"

typedef enum SeenBy {
    SEEN_BY_RECORDER = 1,
    SEEN_IN_JOB = 2, /* by the witness in the job's group */
    SEEN_APART = 4,  /* by the other, which is in the program's group if the job is split */
} SeenBy;

typedef struct Relay {
    GQueue held;
    JobGroups *groups;
    pid_t program;
} Relay;

void relay_hold(Relay *relay, const SentSignal *signal, SeenBy seen_by, uint64_t time);

/* Notes that all that is held so far came before there was a program to get it. */
void relay_begin(Relay *relay, pid_t program);

bool relay_holds(const Relay *relay, int number);

/* Whether a signal has been held for long enough. Collect all reports before relay_pass_on. */
bool relay_is_due(Relay *relay, uint64_t time);

/* Deals with the signals that relay_is_due found, and with those that need no more waiting. */
void relay_pass_on(Relay *relay);

/* Deals with all that is held. */
void relay_flush(Relay *relay);

bool is_stop_signal(int number);
