/* The runtime's state for one process. Private to the runtime's core. */
#pragma once

#include "runtime/runtime.h"

enum { ANNOUNCED_SLOTS = 1024 };

/* The kernel zeroes it in the child of a fork, however that was called. */
typedef struct RuntimeProcess {
    uint32_t instance; /* 0 until the process has been announced */
    int pid;
    struct ThreadHome *homes;            /* a list that only grows */
    uint64_t unload_count;               /* of libraries */
    uint64_t announced[ANNOUNCED_SLOTS]; /* the starts of segments that the recorder knows */
    RuleCache rules;
} RuntimeProcess;

extern RUNTIME_HIDDEN RuntimeProcess *runtime_process;

/* Stops recording in this process, for good. */
void runtime_switch_off(void);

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
