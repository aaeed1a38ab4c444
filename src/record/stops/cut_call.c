/* The calls that return early when a signal is pending, by the kernel's source. Going on with one
 * is also right if it was short for another reason: the rest then gives an error or nothing. */
#include "record/stops/cut_call.h"

#include "record/session/task_files.h"
#include "stacks/live_process.h"
#include "stacks/proc_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

/* Results that only a tracer sees. They say how the kernel is to start the call again. */
enum { RESTART_FIRST = -512, RESTART_UNLESS_HANDLED = -514, RESTART_FROM_BLOCK = -516 };

enum { TIMER_SIGNAL = 32, MOST_BYTES = 0x7ffff000, MEMORY_DEVICES = 1 };

typedef enum FileKind {
    FILE_OTHER,
    FILE_REGULAR,
    FILE_ENDLESS,
    FILE_PIPE,
    FILE_SOCKET,
    FILE_TERMINAL
} FileKind;

typedef struct CutCall {
    const SystemCall *call;
    pid_t pid;
    pid_t tid;
    RestOfCall *rest;
} CutCall;

bool call_was_interrupted(const SystemCall *call)
{
    return call->number >= 0 && (call->result == -EINTR || (call->result <= RESTART_FIRST &&
                                                            call->result >= RESTART_FROM_BLOCK));
}

bool call_has_timed_out(const SystemCall *call)
{
    static const long waits[] = {
        SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll,
        SYS_pselect6,  SYS_epoll_pwait,     SYS_epoll_pwait2,
#ifdef SYS_poll
        SYS_poll,      SYS_select,          SYS_epoll_wait,
#endif
    };
    for (size_t i = 0; !call->result && i < G_N_ELEMENTS(waits); i++)
        if (call->number == waits[i])
            return true;
    return call->number >= 0 && call->result == -ETIMEDOUT;
}

long call_mended_result(const SystemCall *call, pid_t pid, pid_t tid)
{
    /* close has let go of its descriptor even if it fails. */
    if (call->number >= 0 && call->result == -EINTR && call->number != SYS_close)
        return RESTART_UNLESS_HANDLED;
    if (call->number < 0 || call->result != RESTART_FROM_BLOCK ||
        call->number == SYS_restart_syscall)
        return call->result;
    /* That would go on as restart_syscall, which a program's own filter may punish. The wait had only
     * just begun, so it can begin again. */
    char status[TASK_FILE_BYTES];
    task_file_read_once(pid, tid, "status", status);
    return task_text_value(status, "Seccomp:") ? RESTART_UNLESS_HANDLED : call->result;
}

static uint64_t number_after(const char *text, const char *label, unsigned base)
{
    const char *line = strstr(text, label);
    return line ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

/* Such a signal would have cut the call short without kymo too. */
static bool has_own_signal(const CutCall *cut, int signal)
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

static FileKind kind_of(const CutCall *cut)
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

static bool blocks(const CutCall *cut)
{
    g_autofree char *name = g_strdup_printf("fdinfo/%d", (int)cut->call->arguments[0]);
    char text[TASK_FILE_BYTES];
    return task_file_read_once(cut->pid, cut->tid, name, text) &&
           !(number_after(text, "\nflags:", 8) & O_NONBLOCK);
}

static bool writes_all(const CutCall *cut, uint64_t flags)
{
    if ((uint32_t)flags & ~(uint32_t)(MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_WAITALL))
        return false;
    FileKind kind = kind_of(cut);
    return kind == FILE_ENDLESS || (kind >= FILE_PIPE && blocks(cut));
}

/* A datagram is short by nature, even under MSG_WAITALL. */
static bool receives_all(const CutCall *cut, uint64_t flags)
{
    if (((uint32_t)flags & ~(uint32_t)MSG_NOSIGNAL) != MSG_WAITALL)
        return false;
    g_autofree char *path = descriptor_path(cut, "fd", 0);
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return (strstr(protocol, "TCP") || g_str_equal(protocol, "UNIX-STREAM")) && blocks(cut);
}

/* Takes what is done off an argument that counts. Returns whether any is left. */
static bool count_down(const CutCall *cut, size_t count)
{
    uint64_t *arguments = cut->rest->arguments;
    arguments[count] = MIN(arguments[count], MOST_BYTES) - (uint64_t)cut->call->result;
    return (int64_t)arguments[count] > 0;
}

static bool skip_bytes(const CutCall *cut, size_t buffer)
{
    cut->rest->arguments[buffer] += (uint64_t)cut->call->result;
    return count_down(cut, buffer + 1);
}

static bool read_whole(const CutCall *cut, uint64_t address, void *out, size_t size)
{
    return live_process_read(cut->tid, address, out, size) == size;
}

static bool skip_pieces(const CutCall *cut, uint64_t address, size_t count)
{
    struct iovec pieces[IOV_MAX];
    if (count > IOV_MAX || !read_whole(cut, address, pieces, count * sizeof *pieces))
        return false;
    size_t first = 0;
    size_t done = (size_t)cut->call->result;
    for (; first < count && done >= pieces[first].iov_len; first++)
        done -= pieces[first].iov_len;
    if (first == count || count - first > MAX_RESUMED_PIECES)
        return false;
    pieces[first] =
        (struct iovec){(char *)pieces[first].iov_base + done, pieces[first].iov_len - done};
    RestOfCall *rest = cut->rest;
    memcpy(rest->data.pieces, pieces + first, (count - first) * sizeof *pieces);
    rest->data.message.msg_iovlen = count - first;
    rest->data_bytes = offsetof(RestData, pieces) + (count - first) * sizeof *pieces;
    return true;
}

/* Its address and its control data have gone with the first part. A receiver that asks for control data would lose
 * what comes with the rest, since the kernel has overwritten the size of its buffer. */
static bool skip_message(const CutCall *cut)
{
    struct msghdr message;
    return read_whole(cut, cut->call->arguments[1], &message, sizeof message) &&
           (cut->call->number == SYS_sendmsg || (!message.msg_control && !message.msg_flags)) &&
           skip_pieces(cut, (uintptr_t)message.msg_iov, message.msg_iovlen);
}

/* On a stream, the last that counts as sent may be only a part. */
static bool skip_messages(const CutCall *cut)
{
    enum { MESSAGES = 1, COUNT };
    uint64_t *arguments = cut->rest->arguments;
    struct mmsghdr last;
    struct iovec pieces[IOV_MAX];
    arguments[MESSAGES] += (uint64_t)cut->call->result * sizeof last;
    arguments[COUNT] = MIN((uint32_t)arguments[COUNT], IOV_MAX);
    if (!count_down(cut, COUNT) ||
        !read_whole(cut, arguments[MESSAGES] - sizeof last, &last, sizeof last) ||
        last.msg_hdr.msg_iovlen > IOV_MAX ||
        !read_whole(cut, (uintptr_t)last.msg_hdr.msg_iov, pieces,
                    last.msg_hdr.msg_iovlen * sizeof *pieces))
        return false;
    size_t bytes = 0;
    for (size_t i = 0; i < last.msg_hdr.msg_iovlen; i++)
        bytes += pieces[i].iov_len;
    return bytes == last.msg_len;
}

static bool sends_whole_file(const CutCall *cut)
{
    FileKind kind = kind_of(cut);
    return kind == FILE_REGULAR || (kind == FILE_SOCKET && blocks(cut));
}

/* Once all is submitted, the call returns that count however its wait ends. */
static bool wait_for_ring(const CutCall *cut)
{
    enum { TO_SUBMIT = 1, LEAST_TO_COMPLETE, FLAGS };
    uint64_t *arguments = cut->rest->arguments;
    bool has_submitted = (uint32_t)arguments[TO_SUBMIT] == cut->call->result;
    arguments[TO_SUBMIT] = 0;
    /* With a timeout, the wait may have ended rightly. */
    return has_submitted && (uint32_t)arguments[LEAST_TO_COMPLETE] &&
           arguments[FLAGS] & IORING_ENTER_GETEVENTS && !(arguments[FLAGS] & IORING_ENTER_EXT_ARG);
}

static bool wait_for_events(const CutCall *cut)
{
    enum { LEAST = 1, MOST, EVENTS, TIMEOUT };
    cut->rest->arguments[EVENTS] += (uint64_t)cut->call->result * sizeof(struct io_event);
    return !cut->call->arguments[TIMEOUT] && count_down(cut, LEAST) && count_down(cut, MOST);
}

static bool is_partial(const CutCall *cut)
{
    const uint64_t *arguments = cut->call->arguments;
    switch (cut->call->number) {
    case SYS_getrandom:
        return skip_bytes(cut, 0);
    case SYS_read:
    case SYS_pread64:
        return skip_bytes(cut, 1) && kind_of(cut) == FILE_ENDLESS;
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        return kind_of(cut) == FILE_ENDLESS && skip_pieces(cut, arguments[1], arguments[2]);
    case SYS_recvfrom:
        return skip_bytes(cut, 1) && receives_all(cut, arguments[3]);
    case SYS_recvmsg:
        return receives_all(cut, arguments[2]) && skip_message(cut);
    case SYS_write:
    case SYS_pwrite64:
        return skip_bytes(cut, 1) && writes_all(cut, 0);
    case SYS_writev:
        return skip_pieces(cut, arguments[1], arguments[2]) && writes_all(cut, 0);
    case SYS_pwritev:
    case SYS_pwritev2:
        return skip_pieces(cut, arguments[1], arguments[2]) && writes_all(cut, 0) &&
               (cut->call->number == SYS_pwritev || !(arguments[5] & RWF_NOWAIT));
    case SYS_sendto:
        return skip_bytes(cut, 1) && writes_all(cut, arguments[3]);
    case SYS_sendmsg:
        return skip_message(cut) && writes_all(cut, arguments[2]);
    case SYS_sendmmsg:
        return skip_messages(cut) && writes_all(cut, arguments[3]);
    case SYS_sendfile:
        return count_down(cut, 3) && sends_whole_file(cut);
    case SYS_copy_file_range:
        return count_down(cut, 4);
    case SYS_io_uring_enter:
        return wait_for_ring(cut);
    case SYS_io_getevents:
        return wait_for_events(cut);
    default:
        return false;
    }
}

bool call_find_rest(const SystemCall *call, pid_t pid, pid_t tid, int signal, RestOfCall *rest)
{
    if (call->number < 0 || call->result <= 0)
        return false;
    *rest = (RestOfCall){call->number};
    memcpy(rest->arguments, call->arguments, sizeof rest->arguments);
    CutCall cut = {call, pid, tid, rest};
    return is_partial(&cut) && !has_own_signal(&cut, signal);
}

void rest_of_call_place(const RestOfCall *rest, uint64_t address, RestData *data,
                        uint64_t arguments[6])
{
    *data = rest->data;
    memcpy(arguments, rest->arguments, sizeof rest->arguments);
    data->message.msg_iov = (struct iovec *)(address + offsetof(RestData, pieces));
    if (rest->number == SYS_sendmsg || rest->number == SYS_recvmsg) {
        arguments[1] = address;
    } else if (rest->data_bytes) {
        arguments[1] = (uintptr_t)data->message.msg_iov;
        arguments[2] = data->message.msg_iovlen;
    }
}
