/* A witness is an idle child of the recorder that reports each signal it gets. A signal does not
 * say whether it was sent to one process or to many, but a witness gets only the second kind. */
#pragma once

#include "record/target/signal_inbox.h"

typedef struct Witness {
    pid_t pid; /* 0 if there is none; every function below allows that */
    int fd;    /* readable when it has a report */
} Witness;

/* `in_job` stays in the recorder's process group, and `apart`, which may be NULL, leaves it.
 * Call before any thread is started. Where processes or descriptors are short, there is none. */
void witness_start(Witness *in_job, Witness *apart, const SignalInbox *inbox);

/* Ends it, and waits for that. Dismiss `apart` first. */
void witness_dismiss(Witness *witness);

void witness_introduce(const Witness *witness, pid_t program);

/* While `is_on`, it continues the stopped recorder if the program runs again or dies. */
void witness_watch(const Witness *witness, bool is_on);

/* Continues it, if SIGSTOP has stopped it. */
void witness_revive(const Witness *witness);

/* Adds its reports to an array of SentSignal. With `waits`, these cover all that it has got. */
void witness_collect(Witness *witness, bool waits, GArray *signals);
