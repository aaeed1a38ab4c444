/* What a witness does, in its own process, and the messages between it and the recorder. */
#pragma once

#include "record/target/signal_inbox.h"

typedef enum OrderKind { ORDER_INTRODUCE, ORDER_WATCH, ORDER_REPORT } OrderKind;

/* A witness sends SentSignals. After ORDER_REPORT, one with the number 0 ends the report. */
typedef struct Order {
    OrderKind kind;
    int value; /* the program's pid, or whether to watch */
} Order;

typedef struct Duty {
    SignalInbox inbox;
    pid_t recorder;
    int recorder_fd;
    int twin_fd;  /* hangs up when the other witness dies; or -1 */
    pid_t in_job; /* the other witness, if this is the one that stands apart; or 0 */
} Duty;

G_NORETURN void duty_serve(Duty duty);
