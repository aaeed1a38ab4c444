/* The causes of waits, by system call. */
#include "record/waits/wait_causes.h"

#include "stacks/live_process.h"
#include "stacks/proc_folder.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* For these calls an argument decides: a poll of no descriptors is a sleep. */
enum { BY_DESCRIPTOR = WAIT_STATE_COUNT, BY_SET_SIZE, BY_LIST_SIZE };

/* Where a program that is not position-independent is loaded. */
enum { LOWEST_USUAL_ADDRESS = 2 << 20 };

static const uint8_t causes[] = {
    [SYS_nanosleep] = WAIT_SLEEP,
    [SYS_clock_nanosleep] = WAIT_SLEEP,
    [SYS_futex] = WAIT_FUTEX,
    [SYS_semop] = WAIT_FUTEX,
    [SYS_semtimedop] = WAIT_FUTEX,
#ifdef SYS_futex_waitv
    [SYS_futex_waitv] = WAIT_FUTEX,
#endif
    [SYS_read] = BY_DESCRIPTOR,
    [SYS_readv] = BY_DESCRIPTOR,
    [SYS_pread64] = BY_DESCRIPTOR,
    [SYS_preadv] = BY_DESCRIPTOR,
    [SYS_preadv2] = BY_DESCRIPTOR,
    [SYS_write] = BY_DESCRIPTOR,
    [SYS_writev] = BY_DESCRIPTOR,
    [SYS_pwrite64] = BY_DESCRIPTOR,
    [SYS_pwritev] = BY_DESCRIPTOR,
    [SYS_pwritev2] = BY_DESCRIPTOR,
    [SYS_sendfile] = BY_DESCRIPTOR,
    [SYS_ioctl] = BY_DESCRIPTOR,
    [SYS_splice] = WAIT_PIPE,
    [SYS_vmsplice] = WAIT_PIPE,
    [SYS_tee] = WAIT_PIPE,
    [SYS_msgrcv] = WAIT_PIPE,
    [SYS_msgsnd] = WAIT_PIPE,
    [SYS_mq_timedreceive] = WAIT_PIPE,
    [SYS_mq_timedsend] = WAIT_PIPE,
    [SYS_accept] = WAIT_SOCKET,
    [SYS_accept4] = WAIT_SOCKET,
    [SYS_connect] = WAIT_SOCKET,
    [SYS_recvfrom] = WAIT_SOCKET,
    [SYS_recvmsg] = WAIT_SOCKET,
    [SYS_recvmmsg] = WAIT_SOCKET,
    [SYS_sendto] = WAIT_SOCKET,
    [SYS_sendmsg] = WAIT_SOCKET,
    [SYS_sendmmsg] = WAIT_SOCKET,
    [SYS_pselect6] = BY_SET_SIZE,
    [SYS_ppoll] = BY_LIST_SIZE,
    [SYS_epoll_pwait] = WAIT_POLL,
    [SYS_epoll_pwait2] = WAIT_POLL,
    [SYS_io_uring_enter] = WAIT_POLL,
    [SYS_wait4] = WAIT_CHILD,
    [SYS_waitid] = WAIT_CHILD,
    [SYS_clone] = WAIT_CHILD,
    [SYS_clone3] = WAIT_CHILD,
    [SYS_rt_sigsuspend] = WAIT_SIGNAL,
    [SYS_rt_sigtimedwait] = WAIT_SIGNAL,
    [SYS_openat] = WAIT_FILE,
    [SYS_openat2] = WAIT_FILE,
    [SYS_close] = WAIT_FILE,
    [SYS_execve] = WAIT_FILE,
    [SYS_fsync] = WAIT_FILE,
    [SYS_fdatasync] = WAIT_FILE,
    [SYS_sync] = WAIT_FILE,
    [SYS_syncfs] = WAIT_FILE,
    [SYS_sync_file_range] = WAIT_FILE,
    [SYS_msync] = WAIT_FILE,
    [SYS_flock] = WAIT_FILE,
    [SYS_fcntl] = WAIT_FILE,
    [SYS_copy_file_range] = WAIT_FILE,
    [SYS_fallocate] = WAIT_FILE,
    [SYS_fadvise64] = WAIT_FILE,
    [SYS_readahead] = WAIT_FILE,
    [SYS_truncate] = WAIT_FILE,
    [SYS_ftruncate] = WAIT_FILE,
    [SYS_getdents64] = WAIT_FILE,
    [SYS_fstat] = WAIT_FILE,
    [SYS_newfstatat] = WAIT_FILE,
    [SYS_statx] = WAIT_FILE,
    [SYS_statfs] = WAIT_FILE,
    [SYS_faccessat] = WAIT_FILE,
    [SYS_faccessat2] = WAIT_FILE,
    [SYS_readlinkat] = WAIT_FILE,
    [SYS_linkat] = WAIT_FILE,
    [SYS_unlinkat] = WAIT_FILE,
    [SYS_mkdirat] = WAIT_FILE,
    [SYS_renameat] = WAIT_FILE,
    [SYS_renameat2] = WAIT_FILE,
    [SYS_io_getevents] = WAIT_FILE,
#ifdef SYS_poll /* newer architectures lack these */
    [SYS_select] = BY_SET_SIZE,
    [SYS_poll] = BY_LIST_SIZE,
    [SYS_epoll_wait] = WAIT_POLL,
    [SYS_vfork] = WAIT_CHILD,
    [SYS_pause] = WAIT_SIGNAL,
    [SYS_open] = WAIT_FILE,
    [SYS_creat] = WAIT_FILE,
    [SYS_stat] = WAIT_FILE,
    [SYS_lstat] = WAIT_FILE,
    [SYS_access] = WAIT_FILE,
    [SYS_readlink] = WAIT_FILE,
    [SYS_unlink] = WAIT_FILE,
    [SYS_mkdir] = WAIT_FILE,
    [SYS_rmdir] = WAIT_FILE,
    [SYS_rename] = WAIT_FILE,
#endif
};

static WaitState descriptor_cause(pid_t pid, pid_t tid, int fd)
{
    g_autofree char *path = proc_path(pid, tid, "fd/%d", fd);
    struct statx status;
    /* The thread may be waiting for a file server, which the recorder must not do too. */
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0)
        return WAIT_OTHER;
    switch (status.stx_mode & S_IFMT) {
    case S_IFIFO:
        return WAIT_PIPE;
    case S_IFSOCK:
        return WAIT_SOCKET;
    case S_IFCHR:
        return WAIT_DEVICE;
    case 0: /* eventfd, timerfd, signalfd and inotify */
        return WAIT_POLL;
    default:
        return WAIT_FILE;
    }
}

static bool is_timed_futex_wait(const uint64_t *arguments, pid_t tid)
{
    int command = (int)arguments[1] & FUTEX_CMD_MASK;
    if (!arguments[3] || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
        return false;
    uint32_t word;
    return (command == FUTEX_WAIT_BITSET && (uint32_t)arguments[5] == FUTEX_BITSET_MATCH_ANY) ||
           (live_process_read(tid, arguments[0], &word, sizeof word) == sizeof word &&
            word == (uint32_t)arguments[2]);
}

/* An interrupted futex, poll or relative sleep goes on as restart_syscall, with its own arguments. The second is the
 * number of a poll's descriptors. For a sleep it is 0, or an address. */
static WaitState restarted_cause(const BlockedCall *call, pid_t tid)
{
    if (is_timed_futex_wait(call->arguments, tid))
        return WAIT_FUTEX;
    return call->arguments[1] && call->arguments[1] < LOWEST_USUAL_ADDRESS ? WAIT_POLL : WAIT_SLEEP;
}

WaitState blocked_call_cause(const BlockedCall *call, pid_t pid, pid_t tid)
{
    if (call->number < 0)
        return WAIT_PAGE_FAULT;
    if (call->number == SYS_restart_syscall)
        return restarted_cause(call, tid);
    int cause = (size_t)call->number < G_N_ELEMENTS(causes) ? causes[call->number] : 0;
    if (cause == BY_DESCRIPTOR)
        return descriptor_cause(pid, tid, (int)call->arguments[0]);
    if (cause == BY_SET_SIZE || cause == BY_LIST_SIZE)
        return (uint32_t)call->arguments[cause == BY_LIST_SIZE] ? WAIT_POLL : WAIT_SLEEP;
    return cause ? (WaitState)cause : WAIT_OTHER;
}
