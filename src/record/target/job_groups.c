/* Hands the terminal between the two groups of a split job. SIGTTOU must be blocked. */
#include "record/target/job_groups.h"

#include "stacks/proc_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_parent_kymo(void)
{
    g_autofree char *path = proc_path(getppid(), 0, "exe");
    struct stat parent;
    struct stat own;
    return stat(path, &parent) == 0 && stat("/proc/self/exe", &own) == 0 &&
           parent.st_dev == own.st_dev && parent.st_ino == own.st_ino;
}

JobGroups job_groups_open(void)
{
    pid_t job = getpgrp();
    bool leads_job = job == getpid() || (job == getppid() && is_parent_kymo());
    return (JobGroups){
        .job = job,
        .program = job,
        .leads_job = leads_job,
        .leads_session = getsid(0) == getpid(),
        .terminal_fd = leads_job ? open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1,
        .terminal_to = job,
    };
}

void job_groups_close(JobGroups *groups)
{
    if (groups->terminal_fd < 0)
        return;
    /* When a session's leader exits, the foreground group gets SIGHUP. */
    if (groups->leads_session)
        job_groups_give_terminal(groups, groups->program);
    close(groups->terminal_fd);
    groups->terminal_fd = -1;
}

bool job_groups_are_split(const JobGroups *groups)
{
    return groups->program != groups->job;
}

bool job_groups_are_under_shell(const JobGroups *groups)
{
    if (groups->leads_job)
        return groups->terminal_fd >= 0 && getsid(0) != groups->job;
    int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    close(fd);
    return getpgid(getppid()) != groups->job;
}

static bool is_pipe(int fd)
{
    struct stat status;
    /* ksh makes its pipelines of sockets. */
    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool job_groups_should_split(const JobGroups *groups)
{
    if (groups->job != getpid())
        return false;
    /* The rest of a pipeline, such as a pager, is in the job's group and shares the terminal. */
    return groups->leads_session || groups->terminal_fd < 0 ||
           !(is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO));
}

void job_groups_split(JobGroups *groups, pid_t program)
{
    groups->program = program;
    if (job_groups_foreground(groups) == program)
        groups->terminal_to = program;
}

pid_t job_groups_foreground(const JobGroups *groups)
{
    return groups->terminal_fd < 0 ? -1 : tcgetpgrp(groups->terminal_fd);
}

bool job_groups_give_terminal(JobGroups *groups, pid_t group)
{
    pid_t foreground = job_groups_foreground(groups);
    if (foreground != groups->job && foreground != groups->program)
        return false;
    groups->terminal_to = group;
    return foreground == group || tcsetpgrp(groups->terminal_fd, group) == 0;
}

bool job_groups_tend_terminal(JobGroups *groups)
{
    if (groups->terminal_to == groups->job || job_groups_foreground(groups) < 0)
        return false;
    return !job_groups_give_terminal(groups, groups->terminal_to);
}
