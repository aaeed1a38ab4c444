/* Finds a cycle among the threads that were still waiting when their process ended. */
#pragma once

#include "record/locks/lock_wait.h"

/* If this wait is in a cycle that is not known yet, marks its members and writes a warning. */
void deadlock_look_from(LockWait *wait, Writer *writer);
