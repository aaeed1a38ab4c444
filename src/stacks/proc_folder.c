/* Translates ids by the NSpid line of a task's status, which has one for each namespace. */
#include "stacks/proc_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PIDFD_OF_THREAD = O_EXCL }; /* from Linux 6.9 */

static GArray *ids_in(const char *text)
{
    GArray *ids = g_array_new(false, false, sizeof(pid_t));
    char *at = (char *)text;
    for (pid_t id; at && (id = (pid_t)strtol(at, &at, 10)) > 0;)
        g_array_append_val(ids, id);
    return ids;
}

/* Returns the numbers on one line of a file. */
static GArray *ids_after(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    return ids_in(line ? line + strlen(label) : NULL);
}

/* How many namespaces lie between that of /proc and kymo's. */
static guint depth(void)
{
    static gsize one_more;
    if (g_once_init_enter(&one_more)) {
        g_autoptr(GArray) ids = ids_after("/proc/self/status", "\nNSpid:");
        g_once_init_leave(&one_more, MAX(ids->len, 1));
    }
    return (guint)one_more - 1;
}

pid_t proc_own_id(pid_t number)
{
    if (!depth())
        return number;
    g_autofree char *path = g_strdup_printf("/proc/%d/status", number);
    g_autoptr(GArray) ids = ids_after(path, "\nNSpid:");
    return ids->len > depth() ? id_at(ids, depth()) : 0;
}

static GArray *numbers_of_threads(pid_t process_number)
{
    GArray *numbers = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", process_number);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_array_append_vals(numbers, &(pid_t){(pid_t)strtol(name, NULL, 10)}, 1);
    return numbers;
}

int proc_open_pidfd(pid_t id)
{
    long fd = syscall(SYS_pidfd_open, id, 0);
    return (int)(fd >= 0 ? fd : syscall(SYS_pidfd_open, id, PIDFD_OF_THREAD));
}

/* A pidfd's entry in /proc tells how that /proc numbers the task. */
static pid_t number_of(pid_t id)
{
    if (!depth())
        return id;
    int fd = proc_open_pidfd(id);
    if (fd < 0)
        return 0;
    g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", fd);
    g_autoptr(GArray) numbers = ids_after(path, "\nPid:");
    close(fd);
    return numbers->len ? id_at(numbers, 0) : 0;
}

static pid_t number_of_thread(pid_t process_number, pid_t tid)
{
    pid_t number = number_of(tid);
    g_autoptr(GArray) numbers = number ? NULL : numbers_of_threads(process_number);
    for (guint i = 0; !number && i < numbers->len; i++)
        if (proc_own_id(id_at(numbers, i)) == tid)
            number = id_at(numbers, i);
    return number;
}

char *proc_path(pid_t pid, pid_t tid, const char *format, ...)
{
    GString *path = g_string_new(NULL);
    pid_t number = number_of(pid);
    g_string_printf(path, "/proc/%d/", number);
    if (tid)
        g_string_append_printf(path, "task/%d/", number_of_thread(number, tid));
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(path, format, arguments);
    va_end(arguments);
    return g_string_free(path, false);
}

char *proc_read(pid_t pid, pid_t tid, const char *name, gsize *size)
{
    g_autofree char *path = proc_path(pid, tid, "%s", name);
    char *text = NULL;
    g_file_get_contents(path, &text, size, NULL);
    return text;
}

static GArray *to_own_ids(GArray *numbers)
{
    for (guint i = depth() ? numbers->len : 0; i-- > 0;)
        if (!(g_array_index(numbers, pid_t, i) = proc_own_id(id_at(numbers, i))))
            g_array_remove_index(numbers, i);
    return numbers;
}

GArray *proc_threads(pid_t pid)
{
    return to_own_ids(numbers_of_threads(number_of(pid)));
}

GArray *proc_children(pid_t pid, pid_t tid)
{
    g_autofree char *text = proc_read(pid, tid, "children", NULL);
    return to_own_ids(ids_in(text));
}

pid_t proc_inner_id(pid_t pid)
{
    g_autofree char *path = proc_path(pid, 0, "status");
    g_autoptr(GArray) ids = ids_after(path, "\nNSpid:");
    return ids->len ? id_at(ids, ids->len - 1) : pid;
}

bool ids_have(const GArray *ids, pid_t id)
{
    for (guint i = 0; ids && i < ids->len; i++)
        if (id_at(ids, i) == id)
            return true;
    return false;
}
