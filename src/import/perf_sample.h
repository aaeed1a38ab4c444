/* The fields of perf's records, as perf_event_open(2) lays them out. */
#pragma once

#include "import/perf_file.h"
#include "unwind/registers.h"

/* A field that the event does not ask for is 0, or empty; but the processor is then -1. */
typedef struct PerfSample {
    uint64_t ip;
    uint32_t pid;
    uint32_t tid;
    uint64_t address;
    int32_t cpu;
    uint64_t period;
    Cursor counts; /* for perf_next_count */
    Cursor chain;
    Cursor registers;
    Cursor stack;
    uint32_t latency;
} PerfSample;

/* Returns the event that a record is of; NULL only for a sample with an id that is unknown. */
PerfEvent *perf_record_event(const PerfFile *file, const PerfRecord *record);

/* Returns 0 if it has none. */
uint64_t perf_record_time(const PerfFile *file, const PerfRecord *record);

/* Returns false if the record is too short. */
bool perf_sample_read(const PerfEvent *event, Cursor body, PerfSample *sample);

/* Gives the count so far of the next event of a group whose leader alone takes samples. */
bool perf_next_count(const PerfEvent *leader, Cursor *counts, uint64_t *id, uint64_t *count);

/* Returns the DWARF number of a register of this architecture, by its bit in sample_regs_user; or
 * REGISTER_COUNT for one that the unwinder does not use. */
unsigned perf_register_number(unsigned bit);
