/* Facts about this machine that bear on recording. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Returns the number in a file under /proc/sys, such as "kernel/pid_max", or `absent`. */
long machine_setting(const char *name, long absent);

/* Returns the numbers of the online processors, as an array of int, in rising order. */
GArray *machine_cpus(void);

/* Returns a number above that of every online processor. */
int machine_cpu_limit(void);

/* Returns the time that a hypervisor has taken from all processors since boot, in steps of 10 ms. */
uint64_t machine_stolen_ns(void);

/* Returns the time between two ticks of the kernel. */
uint64_t machine_tick_ns(void);
