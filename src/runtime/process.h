/* The runtime's state for one process. Private to the runtime's core. */
#pragma once

#include "channel/skip_reason.h"
#include "runtime/homes.h"

enum { ANNOUNCED_SLOTS = 1024 };

/* The kernel zeroes it in the child of a fork, however that was called. */
typedef struct RuntimeProcess {
    uint32_t instance; /* 0 until the process has been announced */
    int pid;
    uint32_t reported_skips; /* a bit for each of the process's own */
    uint32_t timer_count;
    pthread_mutex_t shell_lock;
    HomeRegister homes;
    uint64_t stack_epoch;                /* rises when the same addresses may be another stack */
    uint64_t announced[ANNOUNCED_SLOTS]; /* the starts of segments that the recorder knows */
    RuleCache rules;
} RuntimeProcess;

extern RUNTIME_HIDDEN RuntimeProcess *runtime_process;

/* Stops the hooks and the timers of this process and its children, for good. */
void runtime_stand_aside(void);

/* Tells the recorder what the runtime cannot see of the program at `path`, or of this process if
 * that is "". The second form is for a caller that is inside the runtime. */
void process_report(SkipReason skip_reason, const char *path);
void process_report_inside(RuntimeThread *thread, SkipReason skip_reason, const char *path);

/* Attaches to a channel, in a program that has loaded the runtime by itself. */
void process_join(int channel_id);

/* Gives a new process its identity. Returns false if it cannot be recorded. */
bool process_begin(void);

/* Tells the recorder and the sources of the process, from its first thread. */
void process_announce(RuntimeThread *thread);

/* Tells the sources that the calling thread has begun, or is ending. */
void sources_begin_thread(RuntimeThread *thread);
void sources_end_thread(RuntimeThread *thread);

/* Sends an EndRecord for the calling thread. */
void send_end(RuntimeThread *thread, RecordKind kind);
