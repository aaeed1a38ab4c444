/* Decides which of the two allowances of locked memory pays for perf's rings.
 *
 * The kernel charges rings first to the user, up to perf_event_mlock_kb for each processor, and then
 * to the recorder's own `ulimit -l`. But io_uring holds that same charge of the user's against the
 * program's `ulimit -l`, so on a large machine the rings could leave the program none. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The most that all rings together may take. With `spares_user`, they leave the program three
 * quarters of its limit. */
size_t perf_allowance_bytes(size_t cpu_count, bool spares_user);

/* Fills the part of the user's allowance that is to be spared, so that rings which are mapped next
 * are charged to the recorder. Unref the result once they are. */
GArray *perf_allowance_reserve(size_t cpu_count);
