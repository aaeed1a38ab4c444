/* Accounts for the time in which threads do not run: its length from perf's switch records or the
 * scheduler's totals, and its stack and cause from looks at the blocked thread. */
#pragma once

#include "record/waits/wait_look.h"

extern const Source waits_source;

typedef struct Waits Waits;

/* What the perf sampler tells, in the order of time. */
void waits_note_running(Waits *waits, pid_t tid, uint64_t time);
void waits_note_leaving(Waits *waits, pid_t tid, uint64_t time, bool is_preempted);
void waits_note_loss(Waits *waits, uint64_t time);

/* Returns the switches of a process's threads since the last call, or since it began. */
SwitchCounts waits_take_switches(Waits *waits, const Process *process, uint64_t time);
