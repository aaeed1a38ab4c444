/* Checks that a pid names a live process of this user's. */
#include "record/target/attach.h"

#include "record/session/task_files.h"
#include "stacks/tasks.h"
#include "util/failure.h"
#include "util/secrets/command_line.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool check_process(pid_t pid, GError **error)
{
    if (pid == getpid())
        return fail(error, "cannot attach to process %d: it is kymo itself", pid);
    if (kill(pid, 0) != 0)
        return fail(error, "cannot attach to process %d: %s", pid,
                    errno == EPERM ? "it belongs to another user; record it as that user or as root"
                                   : "there is no such process");
    char text[TASK_FILE_BYTES];
    TaskFile status = {0};
    task_file_read(&status, pid, 0, "status", text);
    task_file_close(&status);
    pid_t group = (pid_t)task_text_value(text, "Tgid:");
    if (group && group != pid)
        return fail(error, "cannot attach to %d: it is a thread; use -p %d, its process", pid,
                    group);
    if (task_text_value(text, "Kthread:"))
        return fail(error, "cannot attach to process %d: it is part of the kernel", pid);
    return true;
}

int attach_open(pid_t pid, GError **error)
{
    if (!check_process(pid, error))
        return -1;
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0) {
        fail(error, "cannot attach to process %d: %s", pid, g_strerror(errno));
    } else if (poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0) {
        fail(error, "cannot attach to process %d: it has ended", pid);
        close(fd);
        return -1;
    }
    return fd;
}

char *attach_command(pid_t pid)
{
    char text[TASK_FILE_BYTES + 1] = {0};
    TaskFile file = {0};
    task_file_read(&file, pid, 0, "cmdline", text);
    task_file_close(&file);
    char *end = text + TASK_FILE_BYTES;
    while (end > text && !end[-1])
        end--;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *word = text; word < end; word += strlen(word) + 1)
        g_ptr_array_add(words, word);
    /* A word that was cut may end in a secret that can no longer be told for one. */
    if (end >= text + TASK_FILE_BYTES - 1 && words->len)
        words->pdata[words->len - 1] = "...";
    g_ptr_array_add(words, NULL);
    return quote_command((char **)words->pdata);
}
