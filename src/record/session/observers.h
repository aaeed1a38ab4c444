/* Lets sources hear of what the samplers see, with neither knowing the other. The news comes in the
 * order of time. Tasks has observers of its own, for the starts and ends of threads. */
#pragma once

#include "stacks/tasks.h"
#include "tables/cpu.h"

enum { MAX_CPU_OBSERVERS = 8 };

typedef enum CpuChange {
    THREAD_RUNS, /* it may have been running already */
    THREAD_PREEMPTED,
    THREAD_BLOCKS,
    SWITCHES_LOST, /* of any thread */
} CpuChange;

typedef struct CpuSample {
    const Thread *thread;
    uint64_t time;
    uint32_t stack; /* leased, and the last to be placed for its thread */
    uint64_t weight_ns;
    SampledBy sampler;
    uint64_t ticked_ns; /* as in a TimerRecord */
    bool is_in_kernel;
} CpuSample;

/* Any function may be NULL. */
typedef struct CpuObserver {
    /* Next comes a sample that was taken outside the program at `time`, or the end of a thread. */
    void (*before_sample)(void *context, uint64_t time);
    void (*sampled)(void *context, const CpuSample *sample);
    /* Only some samplers see switches: see Session.has_switches. */
    void (*switched)(void *context, pid_t tid, CpuChange change, uint64_t time);
    /* Whether the observer has yet to read some of what this thread has told it. */
    bool (*lags_behind)(void *context, const Thread *thread);
    void *context;
} CpuObserver;

typedef struct CpuObservers {
    size_t count;
    CpuObserver all[MAX_CPU_OBSERVERS];
} CpuObservers;

void observers_add(CpuObservers *observers, CpuObserver observer);
void observers_remove(CpuObservers *observers, const void *context);

/* For a sampler. Each calls the observers' function of that name. */
void observers_before_sample(const CpuObservers *observers, uint64_t time);
void observers_sampled(const CpuObservers *observers, const CpuSample *sample);
void observers_switched(const CpuObservers *observers, pid_t tid, CpuChange change, uint64_t time);

bool observers_lag_behind(const CpuObservers *observers, const Thread *thread);
