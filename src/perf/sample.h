/* The fields of a sample, as perf_event_open(2) lays them out. */
#pragma once

#include "perf/record.h"
#include "unwind/registers.h"

/* A field that the event does not ask for is 0, or empty; but the processor is then -1. */
typedef struct PerfSample {
    uint64_t ip;
    pid_t pid;
    pid_t tid;
    uint64_t address;
    int32_t cpu;
    uint64_t period;
    Cursor counts; /* for perf_next_count */
    Cursor chain;
    Cursor registers;
    Cursor stack;
    uint32_t latency;
    uint64_t data_source;
} PerfSample;

/* Returns false if the record is too short. */
bool perf_sample_read(const struct perf_event_attr *attr, Cursor body, PerfSample *sample);

/* Returns those that the unwinder uses, taking them to be of this architecture. */
Registers perf_sample_registers(const struct perf_event_attr *attr, const PerfSample *sample);

/* The sample_regs_user that asks for all of those. */
uint64_t perf_registers_mask(void);

/* Gives the count so far of the next event of a group whose leader alone takes samples. */
bool perf_next_count(const struct perf_event_attr *leader, Cursor *counts, uint64_t *id,
                     uint64_t *count);
