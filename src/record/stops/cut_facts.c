/* Asks /proc, and never opens the program's files. */
#include "record/stops/cut_facts.h"

#include "record/session/task_files.h"
#include "stacks/proc_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { TIMER_SIGNAL = 32, MEMORY_DEVICES = 1 };

static uint64_t number_after(const char *text, const char *label, unsigned base)
{
    const char *line = strstr(text, label);
    return line ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

bool cut_has_own_signal(const CutCall *cut, int signal)
{
    char status[TASK_FILE_BYTES];
    task_file_read_once(cut->pid, cut->tid, "status", status);
    uint64_t pending = number_after(status, "\nSigPnd:", 16) |
                       number_after(status, "\nShdPnd:", 16) | (signal ? 1ULL << (signal - 1) : 0);
    return pending & number_after(status, "\nSigCgt:", 16) &
           ~number_after(status, "\nSigBlk:", 16) & ~(1ULL << (TIMER_SIGNAL - 1));
}

static char *descriptor_path(const CutCall *cut, const char *folder, size_t argument)
{
    return proc_path(cut->pid, cut->tid, "%s/%d", folder, (int)cut->call->arguments[argument]);
}

FileKind cut_file_kind(const CutCall *cut)
{
    enum { CONSOLES = 4, TERMINALS = 5, FIRST_PSEUDO_TERMINALS = 136, LAST_PSEUDO_TERMINALS = 143 };
    g_autofree char *path = descriptor_path(cut, "fd", 0);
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

bool cut_file_blocks(const CutCall *cut)
{
    g_autofree char *name = g_strdup_printf("fdinfo/%d", (int)cut->call->arguments[0]);
    char text[TASK_FILE_BYTES];
    return task_file_read_once(cut->pid, cut->tid, name, text) &&
           !(number_after(text, "\nflags:", 8) & O_NONBLOCK);
}

bool cut_writes_all(const CutCall *cut, uint64_t flags)
{
    if ((uint32_t)flags & ~(uint32_t)(MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_WAITALL))
        return false;
    FileKind kind = cut_file_kind(cut);
    return kind == FILE_ENDLESS || (kind >= FILE_PIPE && cut_file_blocks(cut));
}

/* A datagram is short by nature, even under MSG_WAITALL. */
bool cut_receives_all(const CutCall *cut, uint64_t flags, bool takes_control)
{
    if (((uint32_t)flags & ~(uint32_t)(MSG_NOSIGNAL | MSG_CMSG_CLOEXEC)) != MSG_WAITALL)
        return false;
    g_autofree char *path = descriptor_path(cut, "fd", 0);
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    /* Descriptors that came with the rest would be lost, since the kernel has overwritten the size of their buffer. */
    return (strstr(protocol, "TCP") || (g_str_equal(protocol, "UNIX-STREAM") && !takes_control)) &&
           cut_file_blocks(cut);
}

bool cut_has_own_filter(const CutCall *cut)
{
    char status[TASK_FILE_BYTES];
    task_file_read_once(getpid(), 0, "status", status);
    uint64_t inherited_count = task_text_value(status, "Seccomp_filters:");
    task_file_read_once(cut->pid, cut->tid, "status", status);
    return task_text_value(status, "Seccomp_filters:") > inherited_count;
}

bool cut_ignores_broken_pipes(const CutCall *cut)
{
    char status[TASK_FILE_BYTES];
    task_file_read_once(cut->pid, cut->tid, "status", status);
    return number_after(status, "\nSigIgn:", 16) >> (SIGPIPE - 1) & 1;
}
