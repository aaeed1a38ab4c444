/* Tells what a thread waits for from the system call that it is blocked in. */
#pragma once

#include "record/session/task_files.h"
#include "tables/waits.h"
#include "unwind/registers.h"

/* The thread is asked what kind of file a descriptor is. */
WaitState blocked_call_cause(const BlockedCall *call, pid_t pid, pid_t tid);

Registers blocked_call_registers(const BlockedCall *call);
