/* Finds processes and threads in /proc. The ids here are those of kymo's own pid namespace, even
 * where /proc was mounted in an outer one and numbers them otherwise. Any thread may call these. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Returns the path of a file of a thread, or of the whole process if `tid` is 0. */
char *proc_path(pid_t pid, pid_t tid, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Returns all of such a file, or NULL. `size` may be NULL. */
char *proc_read(pid_t pid, pid_t tid, const char *name, gsize *size);

/* Each returns an array of pid_t, which is empty if the task is gone. */
GArray *proc_threads(pid_t pid);
GArray *proc_children(pid_t pid, pid_t tid);

/* Returns the id of the task that /proc gives this number, or 0. */
pid_t proc_own_id(pid_t number);

/* Returns the id by which a process knows itself. */
pid_t proc_inner_id(pid_t pid);

static inline pid_t id_at(const GArray *ids, guint index)
{
    return g_array_index(ids, pid_t, index);
}

bool ids_have(const GArray *ids, pid_t id);

/* Returns a descriptor, or -1. Before Linux 6.9, only a process has one, and not its other threads. */
int proc_open_pidfd(pid_t id);
