/* Checks that each pid names a live process of this user's, and notices their ends. */
#include "record/target/attach.h"

#include "record/session/running.h"
#include "record/session/task_files.h"
#include "util/failure.h"
#include "util/secrets/command_line.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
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
    task_file_read_once(pid, 0, "status", text);
    pid_t group = proc_own_id((pid_t)task_text_value(text, "Tgid:"));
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

static void try_process(Attachment *attachment, pid_t pid)
{
    g_autoptr(GError) error = NULL;
    int fd = ids_have(attachment->pids, pid) ? -1 : attach_open(pid, &error);
    if (error)
        g_ptr_array_add(attachment->problems, g_strdup(error->message));
    if (fd < 0)
        return;
    g_array_append_val(attachment->pids, pid);
    g_array_append_val(attachment->pidfds, fd);
    epoll_ctl(attachment->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN});
}

static bool open_cgroup(Attachment *attachment, const char *folder, GError **error)
{
    g_autoptr(GArray) pids = cgroup_processes(folder);
    if (!pids && errno == ENOENT && g_file_test(folder, G_FILE_TEST_IS_DIR))
        return fail(error,
                    "%s is no cgroup, as it has no cgroup.procs; give a folder under "
                    "/sys/fs/cgroup",
                    folder);
    if (!pids)
        return fail(error, "cannot read the cgroup %s: %s", folder, g_strerror(errno));
    for (guint i = 0; i < pids->len; i++)
        if (!process_has_ended(id_at(pids, i)))
            g_array_append_vals(attachment->pids, &(pid_t){id_at(pids, i)}, 1);
    return attachment->pids->len ||
           fail(error, "the cgroup %s is empty; start its service first", folder);
}

bool attachment_open(Attachment *attachment, const Target *target, GError **error)
{
    *attachment = (Attachment){
        target, g_array_new(false, false, sizeof(pid_t)), g_ptr_array_new_with_free_func(g_free),
        g_array_new(false, false, sizeof(int)), epoll_create1(EPOLL_CLOEXEC)};
    if (target->cgroup)
        return open_cgroup(attachment, target->cgroup, error);
    for (guint i = 0; i < target->pids->len; i++)
        try_process(attachment, id_at(target->pids, i));
    if (attachment->pids->len)
        return true;
    g_ptr_array_add(attachment->problems, NULL);
    g_autofree char *message = g_strjoinv("; ", (char **)attachment->problems->pdata);
    return fail(error, "%s", message);
}

void attachment_close(Attachment *attachment)
{
    if (!attachment->target)
        return;
    for (guint i = 0; i < attachment->pidfds->len; i++)
        close(g_array_index(attachment->pidfds, int, i));
    close(attachment->fd);
    g_array_unref(attachment->pidfds);
    g_array_unref(attachment->pids);
    g_ptr_array_unref(attachment->problems);
}

bool attachment_has_ended(Attachment *attachment)
{
    if (attachment->target->cgroup) {
        g_autoptr(GArray) pids = cgroup_processes(attachment->target->cgroup);
        for (guint i = 0; pids && i < pids->len; i++)
            if (!process_has_ended(id_at(pids, i)))
                return false;
    }
    for (guint i = attachment->pidfds->len; i-- > 0;) {
        int fd = g_array_index(attachment->pidfds, int, i);
        if (poll(&(struct pollfd){fd, POLLIN}, 1, 0) <= 0)
            continue;
        close(fd);
        g_array_remove_index_fast(attachment->pidfds, i);
    }
    return !attachment->pidfds->len;
}

char *attach_command(pid_t pid)
{
    char text[TASK_FILE_BYTES + 1] = {0};
    task_file_read_once(pid, 0, "cmdline", text);
    /* A main thread that has ended has only its name left. */
    if (!*text && task_file_read_once(pid, 0, "comm", text))
        text[strcspn(text, "\n")] = '\0';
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
