/* Opens, rereads and picks apart the files of /proc/PID. */
#include "record/session/task_files.h"

#include "stacks/proc_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

static bool task_file_open(TaskFile *file, pid_t pid, pid_t tid, const char *name)
{
    if (file->fd)
        return true;
    g_autofree char *path = proc_path(pid, tid, "%s", name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    file->fd = MAX(fd, 0);
    return fd > 0;
}

/* A status lists the user's groups, which may be thousands, before the lines that matter. */
static ssize_t read_short_lines(pid_t pid, pid_t tid, char text[TASK_FILE_BYTES])
{
    enum { MAX_LINE_BYTES = 100 };
    g_autofree char *whole = proc_read(pid, tid, "status", NULL);
    size_t size = 0;
    for (char *rest = whole, *line; (line = strsep(&rest, "\n"));)
        if (strlen(line) < MIN(MAX_LINE_BYTES, TASK_FILE_BYTES - 1 - size))
            size = (size_t)(stpcpy(stpcpy(text + size, line), "\n") - text);
    return (ssize_t)size;
}

bool task_file_read(TaskFile *file, pid_t pid, pid_t tid, const char *name,
                    char text[TASK_FILE_BYTES])
{
    bool was_open = file->fd;
    *text = '\0';
    if (!task_file_open(file, pid, tid, name))
        return false;
    ssize_t size = pread(file->fd, text, TASK_FILE_BYTES - 1, 0);
    int read_error = errno;
    if (size == TASK_FILE_BYTES - 1 && g_str_equal(name, "status"))
        size = read_short_lines(pid, tid, text);
    /* Half of the descriptors are left for images. */
    if (!was_open && file->fd > getdtablesize() / 2)
        task_file_close(file);
    text[MAX(size, 0)] = '\0';
    errno = read_error;
    return size > 0;
}

bool task_file_read_once(pid_t pid, pid_t tid, const char *name, char text[TASK_FILE_BYTES])
{
    TaskFile file = {0};
    bool is_read = task_file_read(&file, pid, tid, name, text);
    int read_error = errno;
    task_file_close(&file);
    errno = read_error;
    return is_read;
}

void task_file_close(TaskFile *file)
{
    if (file->fd)
        close(file->fd);
    file->fd = 0;
}

uint64_t task_text_value(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return g_ascii_strtoull(at + strlen(key), NULL, 10);
    return 0;
}

const char *task_stat_field(const char *text, StatField field)
{
    /* The second field is the task's name in brackets, which may hold anything. */
    const char *at = strrchr(text, ')');
    for (unsigned i = STAT_STATE; at && i <= field; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

uint64_t task_stat_number(const char *text, StatField field)
{
    return g_ascii_strtoull(task_stat_field(text, field), NULL, 10);
}

SchedulerTimes scheduler_times_of(const char *text)
{
    char *at = (char *)text;
    SchedulerTimes times;
    times.run_ns = g_ascii_strtoull(at, &at, 10);
    times.queue_ns = g_ascii_strtoull(at, &at, 10);
    times.slices = g_ascii_strtoull(at, &at, 10);
    return times;
}

bool blocked_call_parse(const char *text, BlockedCall *call)
{
    char *at;
    *call = (BlockedCall){strtol(text, &at, 10)};
    for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(call->arguments); i++)
        call->arguments[i] = strtoull(at, &at, 16);
    call->sp = strtoull(at, &at, 16);
    call->pc = strtoull(at, &at, 16);
    return call->pc;
}

char process_state(pid_t pid)
{
    char text[TASK_FILE_BYTES];
    task_file_read_once(pid, 0, "stat", text);
    return *task_stat_field(text, STAT_STATE);
}

bool process_has_ended(pid_t pid)
{
    char text[TASK_FILE_BYTES];
    if (!task_file_read_once(pid, 0, "stat", text))
        return errno == ENOENT || errno == ESRCH;
    /* The main thread is a zombie from its own end on. */
    return strchr("ZX", *task_stat_field(text, STAT_STATE)) &&
           task_stat_number(text, STAT_THREADS) <= 1;
}

uint64_t task_stat_stack_start(const char *text)
{
    return task_stat_number(text, STAT_CODE_END) > 1 ? task_stat_number(text, STAT_STACK_START) : 0;
}
