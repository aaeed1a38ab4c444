/* When a stopped job loses the last parent that could continue it, the kernel sends it SIGHUP and
 * SIGCONT. The recorder adopts orphans, and the kernel takes it for such a parent. So the recorder
 * sends those signals itself. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Orphans {
    /* The stopped children of the last look, by pid: whether the group still had a parent. Or NULL. */
    GHashTable *stopped;
} Orphans;

/* Call it now and then, and after each SIGCHLD. A child that stops after its adoption raises that,
 * and would have stayed stopped. `program` is the recorder's own child. */
void orphans_look(Orphans *orphans, pid_t program, bool is_after_signal);

void orphans_clear(Orphans *orphans);
