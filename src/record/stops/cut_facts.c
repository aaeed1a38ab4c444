/* It never opens the program's files anew, since that can disturb a pipe or a terminal. */
#include "record/stops/cut_facts.h"

#include "stacks/proc_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

enum { TIMER_SIGNAL = 32, MEMORY_DEVICES = 1 };

static uint64_t number_after(const char *text, const char *label, unsigned base)
{
    const char *line = strstr(text, label);
    return line ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

static const char *status_of(CutCall *cut)
{
    if (!*cut->status)
        task_file_read_once(cut->pid, cut->tid, "status", cut->status);
    return cut->status;
}

bool cut_has_own_signal(CutCall *cut, int signal)
{
    const char *status = status_of(cut);
    uint64_t pending = number_after(status, "\nSigPnd:", 16) |
                       number_after(status, "\nShdPnd:", 16) | (signal ? 1ULL << (signal - 1) : 0);
    return pending & number_after(status, "\nSigCgt:", 16) &
           ~number_after(status, "\nSigBlk:", 16) & ~(1ULL << (TIMER_SIGNAL - 1));
}

static char *descriptor_path(const CutCall *cut)
{
    return proc_path(cut->pid, cut->tid, "fd/%d", (int)cut->call->arguments[0]);
}

static FileKind find_file_kind(const CutCall *cut)
{
    enum { CONSOLES = 4, TERMINALS = 5, FIRST_PSEUDO_TERMINALS = 136, LAST_PSEUDO_TERMINALS = 143 };
    g_autofree char *path = descriptor_path(cut);
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0)
        return FILE_OTHER;
    uint32_t major = status.stx_rdev_major;
    if (S_ISCHR(status.stx_mode) && major == MEMORY_DEVICES) {
        enum { ZERO = 5, FULL = 7, RANDOM = 8, URANDOM = 9 };
        uint32_t minor = status.stx_rdev_minor;
        return minor == ZERO || (minor >= FULL && minor <= URANDOM) ? FILE_ENDLESS : FILE_OTHER;
    }
    if (S_ISCHR(status.stx_mode))
        return major == CONSOLES || major == TERMINALS ||
                       (major >= FIRST_PSEUDO_TERMINALS && major <= LAST_PSEUDO_TERMINALS)
                   ? FILE_TERMINAL
                   : FILE_OTHER;
    if (S_ISREG(status.stx_mode))
        return FILE_REGULAR;
    return S_ISFIFO(status.stx_mode)   ? FILE_PIPE
           : S_ISSOCK(status.stx_mode) ? FILE_SOCKET
                                       : FILE_OTHER;
}

FileKind cut_file_kind(CutCall *cut)
{
    return cut->kind = cut->kind ? cut->kind : find_file_kind(cut);
}

/* It is empty if it cannot be read. */
static const char *file_info_of(CutCall *cut)
{
    if (!*cut->file_info) {
        g_autofree char *name = g_strdup_printf("fdinfo/%d", (int)cut->call->arguments[0]);
        task_file_read_once(cut->pid, cut->tid, name, cut->file_info);
    }
    return cut->file_info;
}

bool cut_file_blocks(CutCall *cut)
{
    const char *text = file_info_of(cut);
    return *text && !(number_after(text, "\nflags:", 8) & O_NONBLOCK);
}

uint32_t cut_ring_completions(CutCall *cut)
{
    const char *text = file_info_of(cut);
    return (uint32_t)(number_after(text, "\nCqTail:", 10) - number_after(text, "\nCqHead:", 10));
}

bool cut_writes_all(CutCall *cut, uint64_t flags)
{
    if ((uint32_t)flags & ~(uint32_t)(MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_WAITALL))
        return false;
    FileKind kind = cut_file_kind(cut);
    return kind == FILE_ENDLESS || (kind >= FILE_PIPE && cut_file_blocks(cut));
}

/* A datagram is short by nature, even under MSG_WAITALL. */
StreamKind cut_waiting_stream(CutCall *cut, uint64_t flags)
{
    if ((uint32_t)flags & ~(uint32_t)(MSG_NOSIGNAL | MSG_CMSG_CLOEXEC | MSG_WAITALL) ||
        !cut_file_blocks(cut))
        return STREAM_NONE;
    g_autofree char *path = descriptor_path(cut);
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strstr(protocol, "TCP")                ? STREAM_TCP
           : g_str_equal(protocol, "UNIX-STREAM") ? STREAM_UNIX
                                                  : STREAM_NONE;
}

/* Returns a descriptor of the same open file, or -1. */
static int borrow_file(const CutCall *cut)
{
    int task = proc_open_pidfd(cut->tid);
    task = task >= 0 ? task : proc_open_pidfd(cut->pid);
    if (task < 0)
        return -1;
    int fd = (int)syscall(SYS_pidfd_getfd, task, (int)cut->call->arguments[0], 0);
    close(task);
    return fd;
}

static bool is_sent_descriptors(CutCall *cut)
{
    return number_after(file_info_of(cut), "\nscm_fds:", 10);
}

/* No read goes past the place of urgent data. */
static size_t least_of_socket(int fd, size_t asked)
{
    int mark = 1;
    getsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &mark, &(socklen_t){sizeof mark});
    return sockatmark(fd) == 1 ? 1 : MAX(asked, (size_t)mark);
}

/* The master of a pseudo-terminal gives the other side's settings. The kernel waits only to fill one buffer of its own. */
static size_t least_of_terminal(CutCall *cut, int fd)
{
    enum { KERNEL_BUFFER_BYTES = 64 };
    struct termios settings;
    if (ioctl(fd, TIOCGPTN, &(unsigned){0}) == 0 || tcgetattr(fd, &settings) != 0 ||
        settings.c_lflag & ICANON)
        return 1;
    long least = MIN(settings.c_cc[VMIN], KERNEL_BUFFER_BYTES);
    cut->is_fragile = least > cut->call->result && settings.c_cc[VTIME];
    return (size_t)least;
}

size_t cut_least_bytes(CutCall *cut, uint64_t flags)
{
    FileKind kind = cut_file_kind(cut);
    if (kind == FILE_ENDLESS)
        return SIZE_MAX;
    if (kind == FILE_SOCKET ? !cut_waiting_stream(cut, flags)
                            : kind != FILE_TERMINAL || !cut_file_blocks(cut))
        return 1;
    size_t least = flags & MSG_WAITALL ? SIZE_MAX : 1;
    int fd = borrow_file(cut);
    if (fd >= 0) {
        least = kind == FILE_SOCKET ? least_of_socket(fd, least) : least_of_terminal(cut, fd);
        close(fd);
    }
    /* A read ends by nature at descriptors, and leaves no word of those that it had no room for. */
    cut->is_fragile |= least > (size_t)cut->call->result && is_sent_descriptors(cut);
    return cut->is_fragile ? 1 : least;
}

bool cut_has_own_filter(CutCall *cut)
{
    char own_status[TASK_FILE_BYTES];
    task_file_read_once(getpid(), 0, "status", own_status);
    return task_text_value(status_of(cut), "Seccomp_filters:") >
           task_text_value(own_status, "Seccomp_filters:");
}

bool cut_ignores_broken_pipes(CutCall *cut)
{
    return number_after(status_of(cut), "\nSigIgn:", 16) >> (SIGPIPE - 1) & 1;
}
